"""Gives each analyzer the texts or photos of a batch that it has not finished."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from damagemap.models import Flag

from ..plugin.analyzers import ImageAnalyzer, Medium
from ..plugin.enabled import EnabledAnalyzer
from ..plugin.validation import analyze_checked, load_checked
from ..util.errors import PluginError
from ..util.languages import language_of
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
        self._load_errors: dict[str, PluginError | None] = {}
        self._failed_now: set[tuple[int, int]] = set()

    @property
    def unloadable(self) -> list[str]:
        return [name for name in self.work.problems if self._load_errors.get(name)]

    def analyze(self, batch: Batch, results: Results, defer_evidence: bool = False) -> None:
        """With `defer_evidence`, photos are not given to analyzers that only add to a report."""
        self._load_for_photos(batch)
        for entry in self._of_medium("text"):
            results.unfinished |= self._run(entry, batch, results)
        self._mark_reported(batch)
        for entry in self._of_medium("image"):
            if defer_evidence and entry.only_on_damage:
                waiting = set(self._due(entry, batch.subjects["image"]))
                results.deferred |= batch.carriers(waiting)
            else:
                waiting = self._run(entry, batch, results)
            results.unfinished |= batch.carriers(waiting)

    def second_hand_posts(self, batch: Batch) -> set[int]:
        """Those whose text or photo a decider has flagged, now or in an earlier run."""
        deciders = self._deciders()
        texts, photos = (
            {id for id, version in batch.subjects[medium].second_hand if version in deciders}
            for medium in SUBJECT_COLUMN
        )
        return texts | batch.carriers(photos)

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

    def _due(self, entry: EnabledAnalyzer, subjects: Subjects) -> list[int]:
        due = subjects.due(self._version_ids[entry.analyzer.name])
        if not entry.only_on_damage:
            return due
        deciders = self._deciders()
        return [id for id in due if any((id, each) in subjects.damaged for each in deciders)]

    def _run(self, entry: EnabledAnalyzer, batch: Batch, results: Results) -> set[int]:
        """Analyze what the entry has yet to see, and give the subjects left for a later run."""
        analyzer, version = entry.analyzer, self._version_ids[entry.analyzer.name]
        subjects = batch.subjects[analyzer.medium]
        due = self._due(entry, subjects)
        waiting = {id for id in due if (id, version) in self._failed_now}
        now = [id for id in due if id not in waiting]
        if not now or not self._load(entry):
            return set(due)
        answers = analyze_checked(analyzer, [subjects.by_id[id] for id in now])
        by_id = dict(zip(now, answers, strict=True))
        is_text = analyzer.medium == "text"
        languages = {id: language_of(subjects.by_id[id]) for id in now if is_text}
        results.analyses.append(Analysis(analyzer, version, by_id, languages))
        self.work.analyzed[analyzer.name] += len(now)
        for id, answer in by_id.items():
            if isinstance(answer, PluginError):
                self.work.problems.setdefault(analyzer.name, str(answer))
                waiting.add(id)
                # Only a photo, or a post that has one, can come up twice in a pass.
                if not is_text or id in batch.links:
                    self._failed_now.add((id, version))
            elif any(finding.is_damage for finding in answer):
                subjects.damaged.add((id, version))
                if any(each.is_damage and Flag.SECOND_HAND in each.flags for each in answer):
                    subjects.second_hand.add((id, version))
        return waiting

    def _load_for_photos(self, batch: Batch) -> None:
        """A first run then converts their networks before any model is taking up memory."""
        entries = self._of_medium("image")
        if any(self._due(entry, batch.subjects["image"]) for entry in entries if entry.decides):
            for entry in entries:
                self._load_error(entry)

    def _load(self, entry: EnabledAnalyzer) -> bool:
        if error := self._load_error(entry):
            self.work.problems[entry.analyzer.name] = f"{error}; its work stays pending"
        return not error

    def _load_error(self, entry: EnabledAnalyzer) -> PluginError | None:
        name = entry.analyzer.name
        if name not in self._load_errors:
            self._load_errors[name] = None
            try:
                load_checked(entry.analyzer)
            except PluginError as error:
                self._load_errors[name] = error
        return self._load_errors[name]
