"""The options that choose a period and an area, alike for `report` and `export`."""

from typing import Annotated

import typer

Since = Annotated[
    str | None,
    typer.Option(
        metavar="TIME", help="From this time, as 2017-08-27T06:00 in the event's zone, or as 12h."
    ),
]
Until = Annotated[
    str | None, typer.Option(metavar="TIME", help="Up to, but not including, this time.")
]
Area = Annotated[
    str | None,
    typer.Option(
        "--area",
        metavar="AREA",
        help='A place, as "Harris County, TX", an area that you loaded, or W,S,E,N in degrees.',
    ),
]
