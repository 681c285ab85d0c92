"""What a ticket's comment says beside the report: what was assumed of the files, and the latest step in detail."""

from collections.abc import Iterator, Sequence

from msgspec import Struct

from ncuinsight.render import sections, totals
from ncuinsight.render.document import Block, Bullets, Code, Folded, Heading, Paragraph, Strong
from ncuinsight.sanitise import clip
from ncuinsight.tickets.intake.collect import Document
from ncuinsight.tickets.intake.runs import Pairing, Version
from ncuinsight.tickets.review import Review, Section

_LONGEST_NAME = 100
_MOST_CHANGES = 5
LONGEST_SENTENCE = 500


class Footer(Struct, frozen=True):
    """`most` bounds every list, so that a crowded ticket's comment still fits."""

    review: Review
    most: int

    def blocks(self) -> Iterator[Block]:
        if self.review.sections:
            yield Heading(["Files"])
            yield Bullets(list(self._assumptions()))
        for section in self.review.sections[1:]:
            yield Folded("Since the run before", list(self._latest_step(section)))

    def _assumptions(self) -> Iterator[list[str]]:
        pairing, files = self.review.sections[0].pairing, self.review.files
        yield self._sides(pairing) if pairing else self._read_together()
        if passed_over := self._find_uncompared():
            yield ["Other runs, not compared:", *self._names(passed_over)]
        for unlike in self.review.unlike:
            before, after = self._names(unlike.before.profiles), self._names(unlike.after.profiles)
            yield [*before, "and", *after, "have no kernel in common."]
        for duplicate, kept in files.duplicates[: self.most]:
            yield [show_name(duplicate.name), "is the same capture as", show_name(kept.name), "and is counted once."]
        if files.replaced:
            yield ["Replaced by later uploads:", *self._names([old for old, _ in files.replaced])]
        if files.stray_logs:
            advice = "fits no one profile, so it was not used: put before or after in its name."
            yield ["The build log or trace", *self._names(files.stray_logs), advice]
        if files.partial_profiles:
            yield ["Passed over for fuller profiles:", *self._names(files.partial_profiles)]

    def _find_uncompared(self) -> list[Document]:
        pairings = [section.pairing for section in self.review.sections if section.pairing]
        named = [run for pairing in (*pairings, *self.review.unlike) for run in (pairing.before, pairing.after)]
        return [file for run in self.review.files.runs if pairings and run not in named for file in run.profiles]

    def _read_together(self) -> list[str]:
        documents = {each.name: each for run in self.review.files.runs for each in (*run.profiles, *run.logs)}
        line = ["Read:", *self._names(list(documents.values()))]
        if self.review.sections[0].results.comparisons:
            line.append("(before and after assumed from the order of the launches)")
        return line

    def _latest_step(self, section: Section) -> Iterator[Block]:
        """In brief: the main comparison has the detail."""
        assert section.pairing is not None
        yield Paragraph(self._sides(section.pairing))
        yield from sections.answer(section.results.answer)
        if application := section.results.leading_total:
            yield from totals.contributions(application, min(self.most, _MOST_CHANGES))

    def _sides(self, pairing: Pairing) -> list[str]:
        before, after = self._files(pairing.before), self._files(pairing.after)
        return [Strong("Before:"), *before, Strong("After:"), *after, f"(assumed from {self._basis(pairing)})"]

    def _basis(self, pairing: Pairing) -> str:
        if not pairing.by_name:
            return "the upload order"
        if len(self.review.files.runs) == 2:
            return "the names"
        return "the names and the upload order"

    def _files(self, run: Version) -> list[str]:
        return [*self._names(run.profiles), *(["with", *self._names(run.logs)] if run.logs else [])]

    def _names(self, documents: Sequence[Document]) -> list[str]:
        return list_names(documents, self.most)


def list_names(documents: Sequence[Document], most: int) -> list[str]:
    names: list[str] = [show_name(document.name) for document in documents[:most]]
    hidden = len(documents) - len(names)
    return [*names, f"and {hidden} more"] if hidden else names


def show_name(name: str) -> Code:
    return Code(clip(name, _LONGEST_NAME))
