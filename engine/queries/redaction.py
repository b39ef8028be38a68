"""Takes handles and phone numbers out of text and links that leave the database."""

import re
from collections.abc import Callable
from urllib.parse import unquote

from .phone_numbers import is_code, strip_phone_numbers

USER, LINK = "[user]", "[link]"
# Posts that can still be reached without naming their author.
ANONYMOUS_FORMS = (
    (
        re.compile(r"(?:^|[/.])(?:\w*twitter|x)\.com/(?:[^/]+/){1,2}status(?:es)?/(\d+)", re.I),
        "https://x.com/i/status/{}",
    ),
    (
        re.compile(r"(?:^|[/.])flickr\.com/photos/[^/]+/(\d+)", re.I),
        "https://www.flickr.com/photo.gne?id={}",
    ),
    (
        re.compile(r"(?:^|[/.])instagram\.com/(?:[^/]+/)?(?:p|reel)/([\w-]+)", re.I),
        "https://www.instagram.com/p/{}/",
    ),
)
# Sites whose other addresses start with an account, and the ways that any site writes one.
NAMES_AN_ACCOUNT = re.compile(
    r"""
    (?:^|[/.=])(?<!pic\.)(?:
        (?:\w*twitter|x|flickr|instagram|facebook|fb|tiktok|snapchat|linkedin|twitch|pinterest
           |patreon|venmo|github|threads|vk|weibo)\.(?:com|net|tv|me)
        | (?:t|paypal|m|wa)\.me | cash\.app | linktr\.ee | bsky\.app
    )/(?!photo\.gne\?id=\d+$).
    | \.(?:tumblr|substack|wordpress|blogspot)\.com | \.bsky\.social
    | @ | /~ | /(?:u|users?|profiles?|people|channel|accounts?)/ | youtube\.com/c/
    | \bdid:\w+: | ^at:// | [?&](?:user(?:name|_id)?|screen_name|handle|author|via|phone)=
    """,
    re.I | re.X,
)
LINK_OR_MENTION = re.compile(
    r"""
    (?P<link> (?:(?:https?|at)://|\bdid:\w+:|(?<![\w.-])(?:[a-z0-9-]+\.)+[a-z]{2,}/)
              [^\s<>"]*[^\s<>".,;:!?')\]] )
    | (?<![a-z0-9_.+-]) [a-z0-9_.+-]+@[\w-]+(?:\.[\w-]+)+
    | [@＠] \w+ (?:[.-]\w+)* (?:@[\w-]+(?:\.[\w-]+)+)?
    | (?<![\w.-]) [\w-]+\.bsky\.social\b
    | (?<![\w/]) /?u/[\w-]{3,}
    """,
    re.I | re.X,
)


def public_link(url: str | None) -> str | None:
    """The link, another to the same post without its author, or None if there is no such link."""
    if not url or not re.match("https?://", url, re.I):
        return None
    return _anonymous(url)


def strip_handles(text: str) -> str:
    """Replace mentions, e-mail addresses, phone numbers and links that name an account."""
    return _redacted(text, strip_phone_numbers)


def public_code(code: str, header: str = "") -> str:
    """The same for an id, a file's name or a sheet's cell, which may be a long run of digits."""
    return _redacted(code, str if is_code(code, header) else strip_phone_numbers)


def _redacted(text: str, between_handles: Callable[[str], str]) -> str:
    pieces, end = [], 0
    for found in LINK_OR_MENTION.finditer(text):
        public = (_anonymous(found[0]) or LINK) if found["link"] else USER
        pieces += [between_handles(text[end : found.start()]), public]
        end = found.end()
    return "".join([*pieces, between_handles(text[end:])])


def _anonymous(url: str) -> str | None:
    decoded = unquote(url)
    for pattern, form in ANONYMOUS_FORMS:
        if found := pattern.search(decoded):
            return form.format(found[1])
    return None if NAMES_AN_ACCOUNT.search(decoded) else url
