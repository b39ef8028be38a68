"""Streams the records of a JSON file, whether it has one a line or one long array of them."""

import json
import re
from collections.abc import Iterator
from functools import partial
from typing import IO, Any, TextIO, cast

from ..util.errors import InputError
from ..util.limits import MAX_RECORD_CHARACTERS, RECORD_TOO_LONG
from .errors import NOT_UNICODE, is_undecoded
from .tail import LINE_ENDS, Tail

# An object with a list under one of these keys only wraps records, unless it looks like a post.
ENVELOPES = (
    "features", "feed", "items", "messages", "posts", "records", "reports", "results", "statuses",
    "tweets", "value",
)  # fmt: skip
POST_KEYS = frozenset({"id", "id_str", "uri", "text", "content", "message", "photos", "created_at"})
CHUNK_CHARACTERS = 2**18
LONGEST_WORD = len(r"\ud83d\ude00")
TOO_DEEP = "nested deeper than the limit of about 900 levels"

_SCRIPT_PREFIX = re.compile(r"\s*[A-Za-z_][\w.]*\s*[=(]\s*(?=[\[{])")
_SPACE = re.compile(r"\s+")
# Unlike faster parsers, this one keeps long ids exact and lets half an emoji through.
_decoder = json.JSONDecoder(strict=False)


def json_records(
    text: IO[str], head: str, under: str | None = None, tail: Tail | None = None
) -> Iterator[tuple[str, Any]]:
    if under:
        return _Document(text, under).records()
    if prefix := _SCRIPT_PREFIX.match(head):
        text.read(prefix.end())
        return _Document(text).records()
    return _Document(text).records() if _is_document(head) else _lines(text, tail)


def _is_document(head: str) -> bool:
    """Whether values span lines. A broken first line does not make JSON Lines a document."""
    first, second, *_ = [*filter(None, re.split(r"\s*[\r\n]", head.lstrip())), "", ""]
    if first.startswith("["):
        return not (first.endswith("]") and second)
    if not first.startswith("{"):
        return False
    if not second:
        return re.search(rf'"({"|".join(ENVELOPES)})"\s*:\s*\[', first) is not None
    return first.endswith(("{", "[")) or not (first.endswith("}") or second.startswith("{"))


def _lines(text: IO[str], tail: Tail | None) -> Iterator[tuple[str, Any]]:
    read_line = partial(text.readline, MAX_RECORD_CHARACTERS)
    number, line = tail.start.line - 1 if tail else 0, "\n"
    for number, line in enumerate(iter(read_line, ""), number + 1):  # noqa: B020
        place = f"line {number}"
        if len(line) == MAX_RECORD_CHARACTERS:
            while line and not line.endswith(LINE_ENDS):
                line = read_line()
            yield place, InputError(RECORD_TOO_LONG)
        elif not line.isspace():
            yield from _unwrapped(place, _parse_line(line))
    if tail and line:
        is_ended = line.endswith(LINE_ENDS)
        tail.reach(number + is_ended, "" if is_ended else line, cast(TextIO, text).encoding)


def _parse_line(line: str) -> Any:
    if not line.isascii() and is_undecoded(line):
        return InputError(NOT_UNICODE)
    try:
        return _decoder.decode(line.strip("\ufeff\x1e").rstrip().removesuffix(","))
    except RecursionError:
        return InputError(TOO_DEEP)
    except ValueError as error:
        return InputError(f"not valid JSON: {re.sub(r'line 1 | [(]char.*', '', str(error))}")


def _unwrapped(place: str, value: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(value, dict) and POST_KEYS.isdisjoint(value):
        lists = [value[key] for key in value if key in ENVELOPES and isinstance(value[key], list)]
        items = [item for each in lists for item in each]
        if any(isinstance(item, dict) for item in items) or (lists and not _holds_text(value)):
            value = items
    if isinstance(value, list):
        for number, item in enumerate(value, 1):
            yield f"{place}, record {number}", item
    else:
        yield place, value


def _holds_text(record: dict[str, Any]) -> bool:
    """Whether there is more to an object than the counts and cursors of an empty page."""
    return any(isinstance(value, str) and " " in value for value in record.values())


class _JsonSyntaxError(InputError):
    """A fault in the JSON itself, unlike one in the archive that holds it."""


class _Document:
    """Walks the outer arrays and envelopes, and leaves each record in them to the JSON parser."""

    def __init__(self, text: IO[str], under: str | None = None) -> None:
        self._text = text
        self._under = under
        self._buffer = ""
        self._position = 0
        self._line = 1
        self._indent = self._record_indent = ""

    def records(self) -> Iterator[tuple[str, Any]]:
        while mark := self._peek():
            # What closes a script, or the arrays and objects around a record that was skipped.
            if mark in ",]});":
                self._position += 1
                continue
            try:
                yield from self._array() if mark == "[" else self._object()
            except _JsonSyntaxError as error:
                place = f"line {self._line}"
                skipped = f"line {self._line}" if self._skip_to_next_record() else "the end"
                yield place, InputError(f"{error}; skipped to {skipped}")

    def _skip_to_next_record(self) -> bool:
        """Go to the next line that opens an object as far in as the broken record began."""
        opening = f"\n{self._record_indent}{{"
        while (found := self._buffer.find(opening, self._position)) < 0:
            self._advance(max(self._position, len(self._buffer) - len(opening)))
            if not self._fill():
                self._advance(len(self._buffer))
                return False
        self._advance(found + 1)
        return True

    def _array(self) -> Iterator[tuple[str, Any]]:
        for number in self._members("[", "]"):
            self._record_indent = self._indent
            yield from _unwrapped(f"line {self._line}, record {number}", self._value())

    def _object(self) -> Iterator[tuple[str, Any]]:
        place, is_envelope, wrapped = f"line {self._line}", False, False
        record: dict[str, Any] = {}
        self._record_indent = self._indent
        for _ in self._members("{", "}"):
            key = str(self._value())
            self._expect(":")
            wraps = key == self._under or (key in ENVELOPES and POST_KEYS.isdisjoint(record))
            if wraps and self._peek() == "[":
                is_envelope = True
                for each in self._array():
                    wrapped = True
                    yield each
            else:
                record[key] = self._value()
        # An empty list wraps nothing, and may be a field of a post.
        is_post = not POST_KEYS.isdisjoint(record) or (not wrapped and _holds_text(record))
        if not is_envelope or (is_post and not self._under):
            faults = (value for value in record.values() if isinstance(value, InputError))
            yield place, next(faults, record)

    def _members(self, opening: str, closing: str) -> Iterator[int]:
        """Stop before each member of an array or object, for the caller to read it."""
        self._expect(opening)
        number = 0
        while self._peek() != closing:
            number += 1
            yield number
            # A record with no comma before it is still a record.
            if self._peek() not in (closing, "{"):
                self._expect(",")
        self._expect(closing)

    def _value(self) -> Any:
        self._peek()
        while True:
            try:
                value, end = _decoder.raw_decode(self._buffer, self._position)
            except RecursionError:
                raise _JsonSyntaxError(TOO_DEEP) from None
            except ValueError as error:
                if self._may_go_on(error) and self._fill():
                    continue
                raise _JsonSyntaxError(f"not valid JSON: {getattr(error, 'msg', error)}") from None
            # A number at the buffer's end may go on, as "1" does in "1e-5".
            if len(self._buffer) - end > 2 or not self._fill():
                source = self._advance(end)
                return InputError(NOT_UNICODE) if is_undecoded(source) else value

    def _may_go_on(self, error: ValueError) -> bool:
        """Whether the fault may only be that the buffer ends, within a string or a word."""
        at_end = getattr(error, "pos", 0) > len(self._buffer) - LONGEST_WORD
        return at_end or str(error).startswith("Unterminated")

    def _expect(self, mark: str) -> None:
        if (found := self._peek()) != mark:
            raise _JsonSyntaxError(
                f"not valid JSON: {mark!r} was expected, not {found or 'the end'!r}"
            )
        self._position += 1

    def _peek(self) -> str:
        """The next character that is not a space, or nothing at the end of the file."""
        while True:
            if space := _SPACE.match(self._buffer, self._position):
                _, line_end, indent = self._advance(space.end()).rpartition("\n")
                self._indent = indent if line_end else self._indent
            if self._position < len(self._buffer) or not self._fill():
                return self._buffer[self._position : self._position + 1]

    def _advance(self, end: int) -> str:
        passed, self._position = self._buffer[self._position : end], end
        self._line += passed.count("\n")
        return passed

    def _fill(self) -> bool:
        waiting = len(self._buffer) - self._position
        if waiting >= MAX_RECORD_CHARACTERS:
            raise _JsonSyntaxError(RECORD_TOO_LONG)
        # Doubling keeps the time linear in a record's length.
        size = min(max(waiting, CHUNK_CHARACTERS), MAX_RECORD_CHARACTERS - waiting)
        if more := self._text.read(size):
            self._buffer, self._position = self._buffer[self._position :] + more, 0
        return bool(more)
