"""Analyses what a ticket holds."""

from pathlib import Path

from msgspec import Struct

from ncuinsight.api import analyze, compare
from ncuinsight.errors import InputError, MachineFault, TrackerError
from ncuinsight.model.quantities import counted
from ncuinsight.model.report import Results
from ncuinsight.tickets.intake.collect import Collection, Problem
from ncuinsight.tickets.intake.runs import GroupedFiles, Pairing, Version, pairings, sort_into_runs
from ncuinsight.tickets.marker import Marker


class Section(Struct, frozen=True):
    """One report: of a pairing, or else of all the runs together."""

    results: Results
    pairing: Pairing | None = None


class Review(Struct, frozen=True):
    """The first section is the main one. `unlike` holds the pairings that have no kernel in common."""

    files: GroupedFiles
    sections: list[Section]
    unlike: list[Pairing]
    problems: list[Problem]
    collection: Collection

    @property
    def has_news(self) -> bool:
        return bool(self.sections) or any(problem.worth_telling for problem in self.problems)

    @property
    def marker(self) -> Marker:
        return self.collection.make_marker()

    @property
    def fault(self) -> str:
        """Says so if the tracker or this machine kept back what looks like a profile."""
        if count := sum(bool(problem.failed_at) and problem.worth_telling for problem in self.problems):
            return f"{counted(count, 'profile')} could not be downloaded or read; the comment says why."
        return ""


def review(collection: Collection) -> Review:
    files = sort_into_runs(collection.documents)
    sections, unlike, problems = [], [], _drop_mended(collection)
    for pairing in pairings(files.runs):
        try:
            results = compare(_paths(pairing.before), _paths(pairing.after)).results
        except InputError as error:
            problems.append(_problem(error))
            continue
        if results.comparisons or (results.application and results.application.regroupings):
            sections.append(Section(results, pairing))
        else:
            unlike.append(pairing)
    if files.runs and not sections:
        try:
            sections.append(Section(analyze(_paths(*files.runs)).results))
        except InputError as error:
            problems.append(_problem(error))
    return Review(files, sections, unlike, list(dict.fromkeys(problems)), collection)


def _drop_mended(collection: Collection) -> list[Problem]:
    """Leaves out the faults of files that were uploaded again, and then read."""
    read = {document.source.name: document.upload for document in collection.documents if not document.pasted}
    return [
        problem
        for problem in collection.problems
        if problem.upload < 0 or read.get(collection.uploads[problem.upload].name, -1) <= problem.upload
    ]


def _paths(*runs: Version) -> list[Path]:
    return list(dict.fromkeys(document.path for run in runs for document in (*run.profiles, *run.logs)))


def _problem(error: InputError) -> Problem:
    """Raises for a fault of the machine: these files have been read once, and any answer without them is wrong."""
    if isinstance(error, MachineFault):
        raise TrackerError(f"a profile could not be read: {error.cause}; {error.remedy}.") from None
    return Problem(Path(error.source).name, error.cause, error.remedy)
