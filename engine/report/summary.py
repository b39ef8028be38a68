"""The few sentences that open the report, written from its numbers."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

from .leads import Lead
from .places import Changes, Place, finest, of_kind, rise
from .wording import count, duration, kinds, listed

NAMED = 3
FEW_WITNESSES = 5
NOUNS = {
    "needs_help": ("call for help", "calls for help"),
    "witnesses": ("witness", "witnesses"),
    "severe": ("severe report", "severe reports"),
    "reports": ("report", "reports"),
}


def overall(counts: dict[str, Any], is_area: bool) -> str:
    reports, posts = counts["reports"], count(counts["posts"], "post")
    if not reports:
        return f"No damage is reported in {posts}. That does not mean that there is none."
    parts = [
        f"{counts['first_hand']:,} first-hand",
        f"{counts['severe']:,} severe" if counts["severe"] else "none severe",
    ]
    if counts["casualties"]:
        parts.append(f"{counts['casualties']:,} telling of people killed or injured")
    sentence = f"{count(reports, 'damage report')} in {posts}: {listed(parts)}."
    if not is_area and counts["unlocated"] > reports / 4:
        sentence += f" {count(counts['unlocated'], 'has', 'have')} no known place."
    return sentence


def worst(places: Sequence[Place]) -> Iterator[str]:
    towns = of_kind(places, "locality")
    ranked = [each for each in towns if each["rank"]] or [
        each for each in of_kind(places, "county") if each["rank"]
    ]
    witnessed = [each for each in ranked if each["basis"] == "witnesses"]
    groups = [list(group) for _, group in groupby(witnessed, lambda each: each["rank"])]
    if groups:
        yield _leaders(groups)
        if max(each["witnesses"] for each in groups[0]) < FEW_WITNESSES:
            yield "That rests on few witnesses."
        most = max(witnessed, key=lambda each: each["witnesses"])
        rivals = [each["witnesses"] for each in witnessed if each is not most]
        if most not in groups[0] and most["witnesses"] > max(rivals):
            yield f"{most['label']} has the most witnesses ({most['witnesses']:,})."
    if hearsay := [each for each in ranked if each["basis"] != "witnesses"]:
        names = [f"{each['label']} ({count(each['reports'], 'report')})" for each in hearsay]
        opening = (
            "Second-hand reports also"
            if groups
            else "No place has enough witnesses to be called worst. Second-hand reports"
        )
        yield f"{opening} point to {listed(names, NAMED)}."
    if not ranked:
        yield "There is too little evidence to say which places are worst."
        if names := sorted(each["label"] for each in finest(places) or places):
            yield f"Reports come from {listed(names, 5)}."


def _leaders(groups: list[list[Place]]) -> str:
    first, *rest = groups
    if len(first) > 1:
        names = listed([each["label"] for each in first], NAMED + 1)
        return f"{names} are worst hit for their size; the evidence does not tell them apart."
    [place] = first
    facts = [count(place[name], *NOUNS[name]) for name in ("witnesses", "severe") if place[name]]
    detail = "; ".join(filter(None, [", ".join(facts), kinds(place["damage_types"])]))
    if not rest:
        return f"{place['label']} ({detail}) is the only place with enough witnesses to rank."
    following = listed([each["label"] for each in rest[0]], NAMED)
    return f"{place['label']} is worst hit for its size ({detail}), followed by {following}."


def changed(changes: Changes, is_chosen: bool) -> Iterator[str]:
    length = duration(changes.length.total_seconds())
    yield (
        f"{'This period' if is_chosen else 'The last ' + length} brought "
        f"{count(changes.reports, 'report')}, against {changes.reports_before:,} "
        f"in the {length} before."
    )
    if changes.new:
        names = [each["label"] for each in changes.new]
        yield f"First reports came from {listed(names, NAMED + 1)}."
    if changes.worse:
        yield f"It is worse in {listed([_risen(each) for each in changes.worse], NAMED - 1)}."
    if changes.reports and not (changes.new or changes.worse):
        yield "No place is new or clearly worse."


def _risen(place: Place) -> str:
    name = str(rise(place))
    now, before = count(place[name], *NOUNS[name]), place["before"][name]
    return f"{place['label']} ({now}, up from {before:,})"


def help_needed(calls: Sequence[Lead]) -> Iterator[str]:
    still_open = [call for call in calls if call["help_status"] == "open"]
    if still_open:
        first_hand = sum(call["is_first_hand"] for call in still_open)
        share = {0: "second-hand", len(still_open): "first-hand"}.get(first_hand)
        opening = f"{count(len(still_open), 'open call')} for help"
        yield f"{opening} ({share or f'{first_hand:,} first-hand'}){_whereabouts(still_open)}."
        if earlier := sum(bool(call["is_earlier"]) for call in still_open):
            yield f"{count(earlier, 'is', 'are')} from before this period."
    else:
        yield "No open call for help was found."
    if passed_on := len(calls) - len(still_open):
        yield f"{count(passed_on, 'call was', 'calls were')} passed on and not yet resolved."


def _whereabouts(calls: Sequence[Lead]) -> str:
    where = Counter(
        "outside the event's area"
        if call["is_outside"]
        else f"in {call['town']}"
        if call["town"]
        else "with no known place"
        for call in calls
    )
    if len(where) == 1:
        return f", {next(iter(where))}"
    most = where.most_common(NAMED + 1)
    parts = [f"{number:,} {place}" for place, number in most]
    if rest := len(calls) - sum(number for _, number in most):
        parts.append(f"{rest:,} elsewhere")
    return f": {listed(parts)}"


def silence(silent: Sequence[Any]) -> Iterator[str]:
    if silent:
        names = listed([each["name"] for each in silent], NAMED)
        yield f"Nothing has been heard from {names}, in the hard-hit area."
