"""Ingestors of files: plain sheets and JSON, photos, and each platform's exports."""

from damagemap.engine import Ingestor, hookimpl


@hookimpl
def register_ingestors() -> list[Ingestor]:
    from .bluesky import Bluesky
    from .flickr import Flickr
    from .instagram import Instagram
    from .mastodon import Mastodon
    from .photos import PhotoFiles
    from .plain import Plain
    from .reddit import Reddit
    from .snscrape import Snscrape, SnscrapeCsv
    from .takeout import Takeout
    from .telegram import Telegram
    from .twitter_v1 import TwitterArchive, TwitterV1
    from .twitter_v2 import TwarcCsv, TwitterV2
    from .whatsapp import WhatsApp

    return [
        PhotoFiles(),
        TwitterV1(),
        TwitterV2(),
        TwitterArchive(),
        TwarcCsv(),
        Snscrape(),
        SnscrapeCsv(),
        Flickr(),
        Bluesky(),
        Mastodon(),
        Telegram(),
        WhatsApp(),
        Reddit(),
        Instagram(),
        Takeout(),
        Plain(),
    ]
