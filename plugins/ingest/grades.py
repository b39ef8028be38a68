"""The grade or severity that a field team gave a row."""

import re
from functools import lru_cache
from typing import Any

from .vocabulary import DAMAGE, tokens

_FEMA_GRADES = ("affected", "minor", "major", "destroyed")
_SPELLINGS = {
    "destroyed": "destroyed, total loss, total, totally, totally destroyed, completely destroyed, "
    "destruido, destruida, détruit, détruite, zerstört, distrutto, yıkık, hancur, 全壊",
    "major": "major, mayor, majeur, majeurs, 大規模半壊, 半壊",
    "minor": "minor, menor, mineur, mineurs",
    "affected": "affected, afectado, afectada, afetado, afetada",
    "severe": "severe, severely, heavy, heavily, high, extensive, serious, critical, catastrophic, "
    "collapsed, red, grave, graves, severo, severos, alto, alta, schwer, ağır, berat, rusak berat",
    "light": "mild, light, slight, low, minimal, moderate, moderately, medium, partial, partially, "
    "yellow, leve, leves, moderado, moderada, parcial, bajo, baja, léger, légers, modéré, leicht, "
    "lieve, hafif, orta, az, ringan, sedang, rusak ringan, rusak sedang, 一部損壊, 一部破損",
    "none": "none, no, not, undamaged, unaffected, not affected, no visible, no apparent, intact, "
    "little or no, false, sin, ninguno, sem, nenhum, aucun, kein, nessuno, hasarsız, 被害なし",
    "ungraded": "yes, true",
    # A green placard says that a building is safe to enter, and not whether it is damaged.
    "unassessed": "inaccessible, no access, not assessed, not inspected, pending, green",
}
_MEANINGS: dict[str, dict[str, Any]] = {
    **{grade: {"fema_grade": grade} for grade in _FEMA_GRADES},
    "severe": {"severity": "severe"},
    "light": {"severity": "minor"},
    "none": {"severity": "none"},
    "ungraded": {},
    "unassessed": {"assessed": False},
}


def _key(cell: str) -> tuple[str, ...]:
    """`3 - Major Damage (26-50%)` is `major`."""
    words = tokens(re.sub(r"\(.*", "", cell))
    return tuple(word for word in words if not word.isdigit() and word not in DAMAGE)


_GRADES = {
    _key(spelling): _MEANINGS[meaning]
    for meaning, spellings in _SPELLINGS.items()
    for spelling in spellings.split(", ")
}


@lru_cache(256)
def grade_of(cell: str) -> dict[str, Any] | None:
    """The fields of a post that a cell states, or None if it is no grade."""
    return _GRADES.get(_key(cell))


def is_grade(cell: str) -> bool:
    return grade_of(cell) is not None
