"""Clients of live services: X, Flickr, Bluesky and Mastodon."""

from damagemap.engine import Feed, hookimpl


@hookimpl
def register_feeds() -> list[Feed]:
    from .bluesky import BlueskySearch
    from .flickr import FlickrSearch
    from .mastodon import MastodonHashtag
    from .x_search import XSearch
    from .x_stream import XStream

    return [XSearch(), XStream(), FlickrSearch(), BlueskySearch(), MastodonHashtag()]
