"""A chat as WhatsApp exports it, from Android or an iPhone, in any language."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import date
from functools import cache, partial
from typing import NamedTuple, get_args

from damagemap.engine import Ingestor, parse_time
from damagemap.engine.plugin import RECORD_FAULTS, Incoming, InputFile
from damagemap.engine.util import MAX_RECORD_CHARACTERS, DateOrder, InputError, date_order_of
from damagemap.models import Post

from .cells import author_of, is_photo
from .plain import PlainSettings
from .positions import linked_point
from .tally import Tally

_DATE = r"\d{1,4}[./-] ?\d\d?\u200f?[./-] ?\d{1,4}\.?"
_STAMP = (
    rf"{_DATE}[^\d\]]{{1,9}}\d\d?[:.h ]{{1,3}}\d\d[^\]\t]{{0,12}}?"
    rf"|\d\d?:\d\d[^\]]{{1,9}}?{_DATE}"
)
_START = re.compile(rf"\u200e?(?:\[({_STAMP})\]:? |({_STAMP}) [-–] )")
_SENDER = re.compile(r'([^:"“\n]{1,80}?) ?:(?: |\n|$)')
_FILE = r"[^<>:/\\\n\u200e]{1,200}\.\w{2,4}"
_ATTACHED = re.compile(
    rf"<[^<>:\n]{{1,30}}: ?({_FILE}) ?>|\A\u200e?({_FILE}) \([^()\n]{{3,30}}\)$", re.MULTILINE
)
# An iPhone marks the app's own words with U+200E, and Android puts most of them in <>.
_NOTICE = re.compile(
    r"\u200e.*|<[^<>\n]{4,50}>$|\A(null|This message was deleted|You deleted this message"
    r"|Se eliminó este mensaje|Mensagem apagada|Ce message a été supprimé|live location shared"
    r"|Missed \w+ call|Waiting for this message|\w+: https://maps\.google\.com/\S+)\.?$",
    re.MULTILINE,
)
_DAY_IN_NAME = re.compile(r"-(20\d\d)-?(\d\d)-?(\d\d)-")
_NOT_FOOTAGE = re.compile(
    r"(^|/)((STK|PTT|AUD)-\d{8}-WA\d+|\d{8}-(STICKER|AUDIO|GIF)-[\d-]+)\.\w+$|\.vcf$"
)
_INVISIBLE = dict.fromkeys([0x200F, *range(0x202A, 0x202F), *range(0x2066, 0x206A)], "")
_INVISIBLE[0xA0] = " "


class _Message(NamedTuple):
    line: int
    stamp: str
    body: str


class WhatsApp(Ingestor):
    name = "whatsapp"
    rank = 30
    settings: PlainSettings = PlainSettings()

    def accepts(self, file: InputFile) -> bool:
        return file.suffix == ".txt" and bool(
            _START.match(file.head.translate(_INVISIBLE).lstrip())
        )

    def irrelevant(self, names: Sequence[str]) -> Iterable[str]:
        return filter(_NOT_FOOTAGE.search, names)

    def read(self, file: InputFile) -> Iterator[Incoming]:
        @cache
        def date_order() -> DateOrder | None:
            order = _proven_order(file) or self.settings.date_order or _shorter_order(file)
            if not order:
                raise InputError(
                    "the chat's dates may be day first or month first; set "
                    "DAMAGEMAP_PLUGINS__WHATSAPP__DATE_ORDER to day_first or month_first"
                )
            tally.assume(f"dates are {order.replace('_', ' ')}")
            return order

        tally = Tally(file)
        for message in _messages(file):
            # Outside the `try`: without an order, the file fails once and not at every line.
            order = date_order() if _is_ambiguous(message.stamp) else None
            try:
                post = _post(file, message, order)
            except RECORD_FAULTS as error:
                yield file.reject(f"line {message.line}", error)
            else:
                yield from tally.if_any_content(post)
        yield tally.summary()


def _messages(file: InputFile) -> Iterator[_Message]:
    first, stamp = 0, ""
    lines: list[str] = []
    with file.open_text() as text:
        for number, raw in enumerate(iter(partial(text.readline, MAX_RECORD_CHARACTERS), ""), 1):
            line = raw.translate(_INVISIBLE).rstrip()
            if start := _START.match(line):
                if stamp:
                    yield _Message(first, stamp, "\n".join(lines))
                first, stamp, lines = number, start[1] or start[2], []
            lines.append(line[start.end() :] if start else line)
    yield _Message(first, stamp, "\n".join(lines))


def _post(file: InputFile, message: _Message, order: DateOrder | None) -> Post | None:
    if not (sender := _SENDER.match(message.body)):
        return None
    body = message.body[sender.end() :]
    names = [(iphone or android).strip() for iphone, android in _ATTACHED.findall(body)]
    return Post(
        source=file.name,
        text=_NOTICE.sub("", _ATTACHED.sub("", body)).strip(),
        created_at=parse_time(message.stamp, file.timezone, lambda: order),
        author=author_of(" ".join(sender[1].replace("\u200e", "").lstrip("~").split())),
        point=linked_point(body),
        photos=tuple(name for name in names if is_photo(name) and not _NOT_FOOTAGE.search(name)),
    )


def _days(stamp: str) -> dict[DateOrder, date]:
    """The day in each order in which the stamp can be read."""
    days = {}
    for order in get_args(DateOrder):
        with suppress(InputError):
            days[order] = parse_time(stamp, date_order=partial(str, order)).date()  # type: ignore[arg-type]
    return days


def _is_ambiguous(stamp: str) -> bool:
    return not date_order_of(stamp) and len(set(_days(stamp).values())) > 1


def _proven_order(file: InputFile) -> DateOrder | None:
    """By a day past the twelfth, or by the date in an attachment's name."""
    for message in _messages(file):
        if order := date_order_of(message.stamp):
            return order
        if named := _DAY_IN_NAME.search(message.body[:200]):
            day = "-".join(named.groups())
            fitting = [order for order, read in _days(message.stamp).items() if str(read) == day]
            if len(fitting) == 1:
                return fitting[0]
    return None


def _shorter_order(file: InputFile) -> DateOrder | None:
    """A chat of 7/8 and 7/9 lasted two days, and not two days a month apart."""
    days = [each for message in _messages(file) if len(each := _days(message.stamp)) == 2]
    spans = {order: abs(days[-1][order] - days[0][order]) for order in days[0]}
    return min(spans, key=spans.__getitem__) if len(set(spans.values())) == 2 else None
