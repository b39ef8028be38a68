"""The towns and regions that give posts their place names."""

from sqlalchemy import Column, Double, Index, Integer, Table, Text

from .base import KeyText, geometry, metadata, owner

places = Table(
    "places",
    metadata,
    Column("key", KeyText, primary_key=True),
    Column("name", Text, nullable=False),
    Column("kind", Text, nullable=False),
    Column("population", Integer),
    Column("radius_m", Double, nullable=False),
    geometry(),
    geometry("reach", "POLYGON"),
    Column("locality_key", KeyText),
    Column("county_key", KeyText),
    Column("state_key", KeyText),
    Column("country_key", KeyText),
    owner("gazetteer_id", "gazetteers.id", nullable=True),
    Index("places_towns", "geom", postgresql_using="gist", postgresql_where="kind = 'locality'"),
    *(
        Index(
            f"places_{kind}", "reach", postgresql_using="gist", postgresql_where=f"kind = '{kind}'"
        )
        for kind in ("locality", "neighbourhood")
    ),
)

# In small pieces, which are quick to test a point against.
place_boundaries = Table(
    "place_boundaries",
    metadata,
    Column("place_key", KeyText, nullable=False),
    owner("gazetteer_id", "gazetteers.id", nullable=True),
    geometry(kind="GEOMETRY"),
    Index("place_boundaries_key", "place_key"),
    Index("place_boundaries_geom", "geom", postgresql_using="gist"),
)

# The quarter-degree cells whose places are loaded, numbered by `damagemap.place_cell`.
place_cells = Table(
    "place_cells",
    metadata,
    Column("id", Integer, primary_key=True, autoincrement=False),
    # A fingerprint of the place sources.
    Column("sources", Text, nullable=False),
)
