"""The default job on a feed shaped like Hao & Wang's for Houston, against the peers chained,
and against our own models run plainly."""

import csv
import shutil
from collections.abc import Callable, Mapping, Sequence
from datetime import datetime
from pathlib import Path
from typing import Any

from geoalchemy2 import Geometry
from sklearn.metrics import f1_score
from sqlalchemy import JSON, DateTime
from sqlalchemy.orm import DeclarativeBase, Mapped, Session, mapped_column

from damagemap.engine import Engine
from damagemap.models import Box

from .ddm import PlainMaps
from .feeds import HOUSTON, write_feed
from .harness import Row, fresh_engine, timed
from .hierarchy import PlainHierarchy
from .keywords import plain_search
from .photo_files import held_out
from .plain_models import PlainBackbones
from .text import plain_classifier

# A tenth of the paper's feed, as the peers need most of an hour for all of it.
TEXTS, PHOTOS, DAMAGE_SHARE = 2500, 1000, 0.1
# A plain model costs the same for every subject, so a sample is timed and scaled up.
SAMPLED_TEXTS, SAMPLED_PHOTOS, SAMPLED_MAPS = 320, 32, 8
WARM_UP_PHOTO = "photos/shippable/harvey_port_arthur_flood.jpg"


class Base(DeclarativeBase):
    pass


class PlainPost(Base):
    __tablename__ = "plain_posts"
    id: Mapped[str] = mapped_column(primary_key=True)
    created_at: Mapped[datetime] = mapped_column(DateTime(timezone=True))
    text: Mapped[str]
    matches: Mapped[list] = mapped_column(JSON)
    photo_damage: Mapped[bool]
    dav: Mapped[float | None]
    geom = mapped_column(Geometry("POINT", srid=4326))


def measure(data: Path, scale: float) -> list[Row]:
    with fresh_engine() as engine:
        folder, box = engine.config.home / "feed", Box.from_edges(HOUSTON)
        truth = _copy_photos(data, folder, round(PHOTOS * scale))
        texts = round(TEXTS * scale)
        feed = write_feed(folder / "feed.csv", data, texts, photos=list(truth))
        # Both sides start with their libraries imported and their models loaded.
        engine.assess([data / WARM_UP_PHOTO], ["The roof is gone", "Our street is flooded"])
        ours, _ = timed(lambda: engine.run([feed], event="storm", box=box))
        our_damage = engine.sql("""
            SELECT link FROM photo_links JOIN findings USING (photo_id)
            WHERE analyzer = 'photo' AND severity IS DISTINCT FROM 'none'
        """)
        hierarchy, maps = PlainHierarchy(), PlainMaps()
        peer, peer_damage = timed(lambda: _chain(engine, feed, hierarchy, maps))
        paths = [folder / name for name in truth]
        classify = plain_classifier(engine.registry.analyzers["text"].weights)
        plain = _scaled(classify, [row["text"] for row in _rows(feed)], SAMPLED_TEXTS)
        plain += _scaled(PlainBackbones(), paths, SAMPLED_PHOTOS)
        all_maps = _scaled(maps, paths, SAMPLED_MAPS)
    said = ({Path(link).name for (link,) in our_damage}, {path.name for path in peer_damage})
    scores = [f1_score(list(truth.values()), [name in each for name in truth]) for each in said]
    work = f"The whole job, {texts:,} texts and {len(truth):,} photos"
    note = (
        f"photo F1 {scores[0]:.2f} against {scores[1]:.2f}; "
        f"maps for {len(said[0])} photos against {len(said[1])}"
    )
    some_maps = all_maps * len(said[0]) / len(paths)
    return [
        Row(work, "the three chained, ORM inserts", peer, ours, note),
        Row(work, "our models, plainly on everything", plain + all_maps, ours),
        Row(work, "the same, but the DDM on damage photos only", plain + some_maps, ours),
    ]


def _scaled(work: Callable[[Sequence[Any]], object], subjects: Sequence[Any], count: int) -> float:
    work(subjects[:1])
    sample = subjects[:: max(len(subjects) // count, 1)][:count]
    return timed(lambda: work(sample))[0] * len(subjects) / len(sample)


def _rows(feed: Path) -> list[dict[str, str]]:
    with feed.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def _copy_photos(data: Path, folder: Path, count: int) -> Mapping[str, bool]:
    folder.mkdir()
    damaged = round(count * DAMAGE_SHARE)
    wanted, truth = {True: damaged, False: count - damaged}, {}
    for number, (path, damage) in enumerate(held_out(data, 10**6).items()):
        if wanted[damage]:
            wanted[damage] -= 1
            truth[shutil.copyfile(path, folder / f"{number}.jpg").name] = damage
    return truth


def _chain(engine: Engine, feed: Path, hierarchy: PlainHierarchy, maps: PlainMaps) -> list[Path]:
    rows = _rows(feed)
    paths = [feed.with_name(row["photos"]) for row in rows if row["photos"]]
    answers = zip(paths, hierarchy(paths), strict=True)
    damaged = [path for path, findings in answers if any(each.is_damage for each in findings)]
    davs = dict(zip((path.name for path in damaged), maps(damaged).mean(axis=(1, 2)), strict=True))
    Base.metadata.create_all(engine.database)
    with Session(engine.database) as session, session.begin():
        session.add_all(
            PlainPost(
                id=row["id"],
                created_at=datetime.fromisoformat(row["created_at"]),
                text=row["text"],
                matches=list(plain_search(row["text"])),
                photo_damage=row["photos"] in davs,
                dav=float(davs[row["photos"]]) if row["photos"] in davs else None,
                geom=f"SRID=4326;POINT({row['longitude']} {row['latitude']})",
            )
            for row in rows
        )
    return damaged
