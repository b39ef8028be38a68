"""Ranks places and areas only as far as the evidence tells them apart."""

from damagemap.engine import Ranking

# Independent sources: each second-hand one has added a quarter to the evidence.
_SOURCES = "(witnesses + 4 * (evidence - witnesses))"
IS_WITNESSED = f"(witnesses >= 2 AND {_SOURCES} >= 3)"
IS_RANKED = f"({IS_WITNESSED} OR {_SOURCES} >= 5)"
# The root of a Poisson count has a standard error of 1/2, so the roots of two counts whose margins
# do not overlap differ by one standard error of their difference.
MARGIN = 0.5 / 2**0.5
RANK = "1 is worst. Shared where the evidence cannot tell rows apart; NULL where it is too little."


def by_score(within: str) -> Ranking:
    """Rows that rest on second-hand reports come after all that have witnesses."""
    low, high = (
        f"""CASE WHEN {IS_RANKED} THEN ARRAY[
            CAST({IS_WITNESSED} AS integer), score * (1 {sign} {MARGIN} / sqrt(evidence)) ^ 2
        ] END"""
        for sign in "-+"
    )
    return Ranking(low, high, within)
