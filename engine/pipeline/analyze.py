"""Gives each analyzer the texts or photos of a batch that it has not finished."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from damagemap.models import Flag

from ..plugin.analyzers import ImageAnalyzer, Medium
from ..plugin.enabled import EnabledAnalyzer
from ..plugin.validation import analyze_checked, load_checked
from ..util.errors import PluginError
from .batch import SUBJECT_COLUMN, Batch, Subjects
from .record import Analysis, Results


@dataclass
class Work:
    """What one pass did."""

    analyzed: Counter[str] = field(default_factory=Counter)
    """How many texts or photos each analyzer was given."""
    problems: dict[str, str] = field(default_factory=dict)
    """The first fault of each plugin that had one."""


class AnalyzeStep:
    def __init__(
        self, analyzers: Sequence[EnabledAnalyzer], version_ids: Mapping[str, int], work: Work
    ) -> None:
        self._analyzers, self._version_ids, self.work = analyzers, version_ids, work
        self._loaded: dict[str, bool] = {}
        self._failed_now: set[tuple[int, int]] = set()

    @property
    def unloadable(self) -> list[str]:
        return [name for name, loaded in self._loaded.items() if not loaded]

    def analyze(self, batch: Batch, results: Results) -> None:
        texts, photos = batch.subjects["text"], batch.subjects["image"]
        for entry in self._of_medium("text"):
            results.unfinished |= self._run(entry, texts, results)
        self._mark_reported(batch)
        waiting = {
            id for entry in self._of_medium("image") for id in self._run(entry, photos, results)
        }
        results.unfinished.update(
            post_id
            for post_id, links in batch.links.items()
            if any(link.photo_id in waiting for link in links)
        )

    def second_hand_posts(self, batch: Batch) -> set[int]:
        """Those whose text or photo a decider has flagged, now or in an earlier run."""
        deciders = self._deciders()
        texts, photos = (
            {id for id, version in batch.subjects[medium].second_hand if version in deciders}
            for medium in SUBJECT_COLUMN
        )
        return texts | {
            id
            for id, links in batch.links.items()
            if any(link.photo_id in photos for link in links)
        }

    def _deciders(self) -> list[int]:
        return [self._version_ids[each.analyzer.name] for each in self._analyzers if each.decides]

    def fail(self, batch: Batch, cause: str) -> Results:
        """A failure for whatever the deciders have yet to do."""
        results = Results(unfinished=set(batch.rows))
        for analyzer in (entry.analyzer for entry in self._analyzers if entry.decides):
            version = self._version_ids[analyzer.name]
            due = batch.subjects[analyzer.medium].due(version)
            failures = dict.fromkeys(due, PluginError(cause))
            results.analyses.append(Analysis(analyzer, version, failures))
        return results

    def _of_medium(self, medium: Medium) -> list[EnabledAnalyzer]:
        return [entry for entry in self._analyzers if entry.analyzer.medium == medium]

    def _mark_reported(self, batch: Batch) -> None:
        """Mark the photos of posts whose text reports damage, and reopen dismissed ones."""
        photos, deciders = batch.subjects["image"], self._deciders()
        reports = {id for id, version in batch.subjects["text"].damaged if version in deciders}
        carried = {link.photo_id for id in reports for link in batch.links.get(id, ())}
        for id in carried - {None}:
            photos.by_id[id].reported = True
            for analyzer in (entry.analyzer for entry in self._analyzers):
                key = id, self._version_ids[analyzer.name]
                if (
                    isinstance(analyzer, ImageAnalyzer)
                    and key in photos.done
                    and key not in photos.damaged
                    and analyzer.reconsiders(photos.by_id[id])
                ):
                    del photos.attempts[key]

    def _run(self, entry: EnabledAnalyzer, subjects: Subjects, results: Results) -> set[int]:
        """Analyze what the entry has yet to see, and give the subjects left for a later run."""
        analyzer, version = entry.analyzer, self._version_ids[entry.analyzer.name]
        due = subjects.due(version)
        if entry.only_on_damage:
            deciders = self._deciders()
            due = [id for id in due if any((id, each) in subjects.damaged for each in deciders)]
        waiting = {id for id in due if (id, version) in self._failed_now}
        now = [id for id in due if id not in waiting]
        if not now or not self._load(entry):
            return set(due)
        answers = analyze_checked(analyzer, [subjects.by_id[id] for id in now])
        results.analyses.append(Analysis(analyzer, version, dict(zip(now, answers, strict=True))))
        self.work.analyzed[analyzer.name] += len(now)
        for id, answer in zip(now, answers, strict=True):
            if isinstance(answer, PluginError):
                self.work.problems.setdefault(analyzer.name, str(answer))
                waiting.add(id)
                if analyzer.medium == "image":
                    self._failed_now.add((id, version))
            elif any(finding.is_damage for finding in answer):
                subjects.damaged.add((id, version))
                if any(each.is_damage and Flag.SECOND_HAND in each.flags for each in answer):
                    subjects.second_hand.add((id, version))
        return waiting

    def _load(self, entry: EnabledAnalyzer) -> bool:
        name = entry.analyzer.name
        if name not in self._loaded:
            try:
                load_checked(entry.analyzer)
                self._loaded[name] = True
            except PluginError as error:
                self._loaded[name] = False
                self.work.problems[name] = f"{error}; its work stays pending"
        return self._loaded[name]
