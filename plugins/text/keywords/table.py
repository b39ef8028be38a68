"""Table 3 of Hao & Wang (2020), as printed, and the hazards that its descriptions imply."""

from typing import NamedTuple


class Lists(NamedTuple):
    objects: list[str]
    descriptions: list[str]
    """Empty where an object is enough."""


def _terms(terms: str) -> list[str]:
    return terms.split(", ")


TABLE = {
    "power_outage": Lists(
        _terms("power, powerlin, electr, nopow"),
        _terms(
            "fix, destroy, broken, damag, gone, knock, lost, without power, not have power, "
            "don't have, restor, cut, outag, no power, nopow, wait for power, power back, outta, "
            "lack of, out of, went off, flick"
        ),
    ),
    "vehicle": Lists(
        _terms("car, truck, van, vehicl, bu, motorcycl"),
        _terms(
            "flip, overturn, smash, damag, submerg, flood-damag, flood, lost, destroy, wreck, "
            "in the water, under water, in water"
        ),
    ),
    "building": Lists(
        _terms("roof, window, hous, home, wall, build, basement, porch, yard, door, backyard"),
        _terms(
            "crack, lose, lost, destroy, damag, destruct, corrupt, flood-damag, flood, rip, blow, "
            "reconstruct, clean, rebuild, pull, blown, collaps, submerg, shake, water in, "
            "water on, water over"
        ),
    ),
    "infrastructure": Lists(
        _terms(
            "street, road, dam, bridg, power cabl, trail, parkway, rd, hwi, highway, fwi, freeway, "
            "dr, drive, blvd, boulevard, ramp, lane, mainlan, curb, expressway, school, church, "
            "airport, chemic plant, roadway"
        ),
        _terms(
            "destroy, damag, destruct, corrupt, flood-damag, flood, collaps, submerg, fallen, "
            "high water, under water, water on, water in, water over, underwat"
        ),
    ),
    "debris": Lists(["debri"], []),
    "tree": Lists(_terms("tree, branch, limb"), _terms("fall, uproot, down, fallen")),
}

# The paper gives only "submerge" and "blown" as examples. The other descriptions, such as
# "collapse" and "shake", could follow from several hazards and so imply none.
HAZARDS = {
    "flood": _terms(
        "flood, flood-damag, submerg, underwat, under water, high water, in the water, in water, "
        "water in, water on, water over"
    ),
    "wind": _terms("blow, blown, rip, uproot"),
}

# The words of the table's phrases ("no", "out", "in", "down") are left out, so that they survive.
STOP_WORDS = frozenset(
    word
    for line in (
        "a an the this that these those some any all both each such own same other",
        "i me my we us our you your he him his she her it its they them their",
        "am is are was were be been being has had do does did will can should",
        "and but or if so as at by to from with about than then there here too very just now",
        "what which who when where why how",
    )
    for word in line.split()
)
