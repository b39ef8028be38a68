"""Grows each incident from the oldest first-hand report that no earlier one has taken.

An incident depends only on the reports within one span of its first, and on which of those are
taken. Where none of that has changed, its stored members stand.
"""

import numpy as np
from scipy.spatial import KDTree

# Positions are metres from the Earth's centre, which work alike at any latitude and longitude.
# `stored` is the first report of its stored incident, and `time_s` is NaN if it is undated.
REPORT = np.dtype(
    [
        ("id", "i4"),
        *((name, "f8") for name in ("time_s", "x", "y", "z")),
        ("is_first_hand", "?"),
        ("stored", "i4"),
        ("is_changed", "?"),
    ]
)


def assign(
    reports: np.ndarray, distance_m: float, neighbour_m: float, span_m: float, gap_s: float
) -> np.ndarray:
    """The id of each report's first, or 0. Reports come oldest first, and the undated last."""
    ids, stored, is_changed = reports["id"], reports["stored"], reports["is_changed"]
    times, is_first_hand = reports["time_s"], reports["is_first_hand"]
    positions = np.column_stack([reports[axis] for axis in "xyz"])
    tree = KDTree(positions)
    # An incident whose first report was not read is too far from any change to matter.
    firsts = np.where(~is_changed & ~np.isin(stored, ids), stored, 0)

    def grown(seed: int, free: np.ndarray) -> np.ndarray:
        """Second-hand reports join, but link nothing in place or time."""
        is_near = np.linalg.norm(positions[free] - positions[seed], axis=1) <= distance_m
        is_member, latest_s = np.zeros(len(free), bool), times[seed]
        while True:
            # Written so, an undated report or incident fits any time.
            is_apart = (times[free] > latest_s + gap_s) | (times[free] < times[seed] - gap_s)
            joining = is_near & ~is_apart & ~is_member
            is_member |= joining
            links = free[joining & is_first_hand[free]]
            if not len(links) or is_member.all():
                return free[is_member]
            latest_s = np.fmax.reduce(times[links], initial=latest_s)
            if not is_near.all():
                metres, _ = KDTree(positions[links]).query(positions[free[~is_near]])
                is_near[~is_near] = metres <= neighbour_m

    for seed in np.flatnonzero(is_first_hand & (is_changed | (stored == ids))).tolist():
        if not firsts[seed]:
            around = np.array(tree.query_ball_point(positions[seed], span_m))
            free = around[firsts[around] == 0]
            members = grown(seed, free) if is_changed[seed] else free[stored[free] == ids[seed]]
            firsts[members] = ids[seed]
    return firsts
