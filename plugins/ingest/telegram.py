"""One chat or channel, as Telegram Desktop exports it in JSON."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from damagemap.engine import Ingestor, as_object, parse_time
from damagemap.engine.plugin import RECORD_FAULTS, Incoming, InputFile
from damagemap.engine.util import InputError
from damagemap.models import Place, Post

from .cells import author_of, joined_text
from .coordinates import parse_point
from .positions import linked_point
from .tally import Tally

_CHAT = re.compile(r'"messages"\s*:\s*\[(?=.*"type"\s*:\s*"(message|service)").*"date', re.DOTALL)
_OTHER_EXPORT = re.compile(r'"about"\s*:\s*"Here is the data you requested|class="history"')
_EXTRAS = re.compile(
    r"(stickers|voice_messages|contacts|profile_pictures)/|.*_thumb( \(\d+\))?\.jpg$"
)
_NOT_FOOTAGE = ("sticker", "animation")


class Telegram(Ingestor):
    name = "telegram"
    rank = 30

    def accepts(self, file: InputFile) -> bool:
        is_export = file.suffix in (".json", ".html")
        return is_export and bool(_CHAT.search(file.head) or _OTHER_EXPORT.search(file.head))

    def irrelevant(self, names: Sequence[str]) -> Iterable[str]:
        for folder in (n.removesuffix("result.json") for n in names if n.endswith("result.json")):
            yield from (n for n in names if n.startswith(folder) and _EXTRAS.match(n, len(folder)))

    def read(self, file: InputFile) -> Iterator[Incoming]:
        # A whole account's export holds its owner's private chats too.
        if _OTHER_EXPORT.search(file.head) or not (chat := _CHAT.search(file.head)):
            raise InputError("export one chat from Telegram, with the format set to JSON")
        about = dict(re.findall(r'"(type|id)"\s*:\s*"?([\w-]+)', file.head[: chat.start()]))
        tally = Tally(file)
        for place, message in file.json_records(under="messages"):
            try:
                post = _post(as_object(message), about.get("type", ""), about.get("id", ""))
            except RECORD_FAULTS as error:
                yield file.reject(place, error)
            else:
                yield from tally.if_any_content(post)
        yield tally.summary()


def _post(message: dict[str, Any], kind: str, chat: str) -> Post | None:
    if message.get("type") == "service":
        return None
    pieces = message.get("text") or ""
    text = "".join(piece["text"] if isinstance(piece, dict) else piece for piece in pieces)
    sent = str(message.get("date_unixtime") or message["date"])
    # Elsewhere than in channels and supergroups, each member numbers the messages differently.
    is_shared = chat and kind.endswith(("channel", "supergroup"))
    spot = message.get("location_information")
    venue = joined_text(message.get("place_name"), message.get("address"), separator=", ")
    is_public = kind.startswith("public") and chat
    return Post(
        source="telegram",
        source_id=f"{chat}/{message['id']}" + ("" if is_shared else f"/{sent}"),
        id_is_global=True,
        text=text.strip(),
        created_at=parse_time(sent),
        # A forwarded message is still the word of whoever wrote it.
        author=author_of(
            message.get("forwarded_from") or message.get("from_id") or message.get("from")
        ),
        url=f"https://t.me/c/{chat}/{message['id']}" if is_public else None,
        point=parse_point(str(spot["longitude"]), str(spot["latitude"]))
        if spot
        else linked_point(text),
        place=Place(name=venue) if venue else None,
        photos=_media(message),
    )


def _media(message: dict[str, Any]) -> tuple[str, ...]:
    """The photo or video, or its thumbnail if the export left the file out."""
    is_footage = str(message.get("mime_type")).startswith(("image/", "video/"))
    keys = ("photo", "file", "thumbnail") if is_footage else ("photo",)
    # In place of a path there may be "(File not included. ...)".
    paths = [path for key in keys if (path := message.get(key)) and not path.startswith("(")]
    return () if message.get("media_type") in _NOT_FOOTAGE else tuple(paths[:1])
