"""The text of posts that come as HTML."""

from html.parser import HTMLParser

_BREAKS = {"br": "\n", "p": "\n\n", "li": "\n", "div": "\n", "tr": "\n", "td": " "}


class _TextCollector(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.pieces: list[str] = []

    def handle_starttag(self, tag: str, attrs: object) -> None:
        self.pieces.append(_BREAKS.get(tag, ""))

    def handle_data(self, data: str) -> None:
        self.pieces.append(data)


def text_of(html: str) -> str:
    collector = _TextCollector()
    # On tags that never close, the parser's time grows with the square of their number.
    closed, bracket, rest = html.rpartition(">")
    collector.feed(closed + bracket + rest.replace("<", "&lt;"))
    collector.close()
    return "".join(collector.pieces).strip()
