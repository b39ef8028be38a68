"""Streams the records of a JSON file, whether it has one a line or one long array of them."""

import json
import re
from collections.abc import Iterator
from functools import partial
from typing import IO, Any

from .faults import NOT_UNICODE, InputError, is_undecoded
from .limits import MAX_RECORD_CHARACTERS, RECORD_TOO_LONG

# An object that has no text of its own, and a list under one of these keys, only wraps records.
ENVELOPES = ("features", "feed", "items", "posts", "records", "results", "statuses", "tweets")
CHUNK_CHARACTERS = 2**18
TOO_DEEP = "nested deeper than the limit of about 900 levels"

_SCRIPT_PREFIX = re.compile(r"\s*[A-Za-z_][\w.]*\s*[=(]\s*(?=[\[{])")
_SPACE = re.compile(r"\s*")
# Unlike faster parsers, this one keeps long ids exact and lets half an emoji through.
_decoder = json.JSONDecoder(strict=False)


def json_records(text: IO[str], head: str) -> Iterator[tuple[str, Any]]:
    if prefix := _SCRIPT_PREFIX.match(head):
        text.read(prefix.end())
        return _Document(text).records()
    return _Document(text).records() if _is_document(head) else _lines(text)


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


def _lines(text: IO[str]) -> Iterator[tuple[str, Any]]:
    read_line = partial(text.readline, MAX_RECORD_CHARACTERS)
    for number, line in enumerate(iter(read_line, ""), 1):
        place = f"line {number}"
        if len(line) == MAX_RECORD_CHARACTERS:
            while line and not line.endswith(("\n", "\r")):
                line = read_line()
            yield place, InputError(RECORD_TOO_LONG)
        elif not line.isspace():
            yield from _unwrapped(place, _parse_line(line))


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
    if isinstance(value, dict) and "text" not in value:
        value = next((value[key] for key in ENVELOPES if isinstance(value.get(key), list)), value)
    if isinstance(value, list):
        for number, item in enumerate(value, 1):
            yield f"{place}, record {number}", item
    else:
        yield place, value


class _Document:
    """Walks the outer arrays and envelopes, and leaves each record in them to the JSON parser."""

    def __init__(self, text: IO[str]) -> None:
        self._text = text
        self._buffer = ""
        self._position = 0
        self._line = 1

    def records(self) -> Iterator[tuple[str, Any]]:
        try:
            while (mark := self._peek()) not in ("", ")", ";"):
                if mark == "[":
                    yield from self._array()
                else:
                    yield from self._object()
        except InputError as error:
            yield f"line {self._line}", InputError(f"{error}; the rest of the file was not read")

    def _array(self) -> Iterator[tuple[str, Any]]:
        for number in self._members("[", "]"):
            yield from _unwrapped(f"line {self._line}, record {number}", self._value())

    def _object(self) -> Iterator[tuple[str, Any]]:
        place, is_envelope = f"line {self._line}", False
        record: dict[str, Any] = {}
        for _ in self._members("{", "}"):
            key = str(self._value())
            self._expect(":")
            if self._peek() == "[" and key in ENVELOPES and "text" not in record:
                is_envelope = True
                yield from self._array()
            else:
                record[key] = self._value()
        if not is_envelope:
            faults = (value for value in record.values() if isinstance(value, InputError))
            yield place, next(faults, record)

    def _members(self, opening: str, closing: str) -> Iterator[int]:
        """Stop before each member of an array or object, for the caller to read it."""
        self._expect(opening)
        number = 0
        while self._peek() != closing:
            number += 1
            yield number
            if self._peek() != closing:
                self._expect(",")
        self._expect(closing)

    def _value(self) -> Any:
        self._peek()
        while True:
            try:
                value, end = _decoder.raw_decode(self._buffer, self._position)
            except RecursionError:
                raise InputError(TOO_DEEP) from None
            except ValueError as error:
                if self._fill():
                    continue
                raise InputError(f"not valid JSON: {getattr(error, 'msg', error)}") from None
            # A number at the buffer's end may go on, as "1" does in "1e-5".
            if len(self._buffer) - end > 2 or not self._fill():
                source = self._advance(end)
                return InputError(NOT_UNICODE) if is_undecoded(source) else value

    def _expect(self, mark: str) -> None:
        if (found := self._peek()) != mark:
            raise InputError(f"not valid JSON: {mark!r} was expected, not {found or 'the end'!r}")
        self._position += 1

    def _peek(self) -> str:
        """The next character that is not a space, or nothing at the end of the file."""
        while True:
            space = _SPACE.match(self._buffer, self._position)
            self._advance(space.end() if space else self._position)
            if self._position < len(self._buffer) or not self._fill():
                return self._buffer[self._position : self._position + 1]

    def _advance(self, end: int) -> str:
        passed, self._position = self._buffer[self._position : end], end
        self._line += passed.count("\n")
        return passed

    def _fill(self) -> bool:
        waiting = len(self._buffer) - self._position
        if waiting >= MAX_RECORD_CHARACTERS:
            raise InputError(f"not valid JSON, or {RECORD_TOO_LONG}")
        # Doubling keeps the time linear in a record's length.
        size = min(max(waiting, CHUNK_CHARACTERS), MAX_RECORD_CHARACTERS - waiting)
        if more := self._text.read(size):
            self._buffer, self._position = self._buffer[self._position :] + more, 0
        return bool(more)
