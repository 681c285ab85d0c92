"""Fetches a ticket's uploads and finds out what each holds."""

import hashlib
import zipfile
from collections.abc import Iterator, Sequence
from itertools import permutations
from pathlib import Path
from tempfile import mkdtemp

from msgspec import Struct, field

from ncuinsight.errors import COPY_AGAIN, InputError, MachineFault, TrackerError
from ncuinsight.loaders import UnrelatedInput, limits, load
from ncuinsight.loaders.formats.source_page import SourcePage
from ncuinsight.loaders.own_output import is_own_output
from ncuinsight.loaders.sources.files import InputFile, Scratch, files_of
from ncuinsight.model.profile import Profile
from ncuinsight.model.run_labels import Side, side_of
from ncuinsight.sanitise import printable
from ncuinsight.tickets.intake.file_names import (
    distinct,
    file_name,
    find_part,
    is_unrelated,
    suggests_profile,
    words_of,
)
from ncuinsight.tickets.intake.uploads import Offer, Paste, Upload, came_together
from ncuinsight.tickets.marker import FILE_DIGITS, UNSETTLED, Marker, digest
from ncuinsight.tickets.trackers.failures import NotShared, Refused, TooLarge, Unavailable
from ncuinsight.tickets.trackers.replies import MEGABYTE
from ncuinsight.tickets.trackers.tracker import Tracker

_OF_A_CAPTURE = ("survey.ncu-rep", "kernels.ncu-rep", "timeline.json")
MOST_UPLOADS = 100
MOST_DOCUMENTS = 500
FILES_OF_LARGEST_SIZE = 4  # a ticket's budget for downloads
_LONGEST_PREAMBLE = 10_000  # characters before a pasted copy of our answer


class Document(Struct, frozen=True, eq=False):
    """A file that loads: a profile, a build log or both. `upload` is its upload's place on the ticket."""

    name: str
    path: Path
    content: str  # a digest
    side: Side | None
    part: str | None  # of its run: a rank, or a case such as fp16
    upload: int
    source: Upload
    profile: Profile

    @property
    def label(self) -> str:
        """Its side can come from an archive's name or a post's caption, which its own name may lack."""
        return f"{self.name}/{self.side or ''}"

    @property
    def pasted(self) -> bool:
        return isinstance(self.source, Paste)


class Problem(Struct, frozen=True):
    """A file that is missing from the answer. `worth_telling` even on a ticket that has no profile."""

    name: str
    cause: str
    remedy: str
    worth_telling: bool = True
    upload: int = -1  # its upload's place on the ticket, if it has one
    try_again: bool = False  # on the next run, although the uploads are the same
    failed_at: str = ""  # the file's address, if the fault was the tracker's or this machine's and not its own


class Collection(Struct):
    """What came of a ticket's uploads. `offered` is the digest of their list, and `edition` that of our code."""

    offered: str
    edition: str
    uploads: Sequence[Upload] = ()
    documents: list[Document] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)

    def make_marker(self) -> Marker:
        offered = self.offered
        if any(problem.try_again for problem in self.problems):
            offered = UNSETTLED + digest([problem.failed_at for problem in self.problems if problem.failed_at])
        return Marker(offered, self._digest_first(MOST_UPLOADS) + self.edition)

    def lacks_files_of(self, earlier: Marker) -> bool:
        """Whether a fault kept back a file that the earlier answer may have had.

        It did not if just the same files failed then, or if the first so many uploads read now as they did then.
        """
        if not any(problem.failed_at for problem in self.problems) or earlier.offered == self.make_marker().offered:
            return False
        return earlier.read[:FILE_DIGITS] not in map(self._digest_first, range(MOST_UPLOADS + 1))

    def _digest_first(self, count: int) -> str:
        """The digest of what was read from the first `count` uploads: the marker's, when there were no more."""
        # Without the causes, whose wording can change between two tries.
        read = [(each.name, each.content) for each in self.documents if each.upload < count]
        problems = [each for each in self.problems if each.upload < count]
        return digest([read, [each.name for each in problems], not any(each.try_again for each in problems)])[
            :FILE_DIGITS
        ]


def collect(tracker: Tracker, offer: Offer, folder: Path, largest_bytes: int, edition: str) -> Collection:
    """Raises if a download meets a passing fault, as any answer without that file could be the wrong one."""
    found, uploads = Collection(offer.digest(), edition), offer.uploads
    if len(uploads) > MOST_UPLOADS:
        skipped = f"all between {uploads[0].name} and {uploads[1 - MOST_UPLOADS].name}"
        cause = f"only {MOST_UPLOADS} uploads are read from one ticket"
        found.problems.append(Problem(skipped, cause, "open a new ticket", worth_telling=False))
        uploads = (uploads[0], *uploads[1 - MOST_UPLOADS :])
    found.uploads = uploads
    collector = _Collector(tracker, found, folder, largest_bytes)
    names: list[str] = []
    for upload in uploads:
        names.append(distinct(upload.name, names))
    # Newest first, so that old files cannot use up the budget.
    paths = {place: collector.fetch(uploads[place], names[place], place) for place in reversed(range(len(uploads)))}
    found.problems.reverse()
    for place, upload in enumerate(uploads):
        if path := paths[place]:
            collector.open(upload, names[place], path, place)
    return found


def _find_cases(uploads: Sequence[Upload]) -> list[frozenset[str]]:
    """Baselines that came together, as before_fp16 and before_fp32, name the cases that each run measures."""
    baselines = [(upload, words_of(upload.name)) for upload in uploads if side_of(upload.name) == "before"]
    return [
        words
        for (upload, words), (other, others) in permutations(baselines, 2)
        if words and others and words != others and came_together(upload, other)
    ]


class _Collector:
    def __init__(self, tracker: Tracker, found: Collection, folder: Path, largest_bytes: int) -> None:
        self.found = found
        self._tracker = tracker
        self._folder = folder
        self._cases = _find_cases(found.uploads)
        self._largest_bytes = largest_bytes
        self._budget_bytes = largest_bytes * FILES_OF_LARGEST_SIZE

    def fetch(self, upload: Upload, name: str, place: int) -> Path | None:
        path = self._new_folder() / file_name(name)
        if isinstance(upload, Paste):
            path.write_bytes(upload.text.encode(errors="replace"))
            return path
        limit = min(self._largest_bytes, self._budget_bytes)
        try:
            if (upload.size or 0) > limit:
                raise TooLarge
            self._tracker.download(upload, path, limit)
            if upload.size not in (None, path.stat().st_size):
                raise Unavailable(f"the download of {printable(name)} is incomplete; try again later.")
        except Unavailable:
            raise
        except TrackerError as error:
            path.unlink(missing_ok=True)
            failed_at = "" if isinstance(error, TooLarge) else upload.url
            cause, remedy = self._explain(error, limit)
            problem = Problem(name, cause, remedy, suggests_profile(name), place, try_again=True, failed_at=failed_at)
            self.found.problems.append(problem)
            return None
        self._budget_bytes -= path.stat().st_size
        return path

    def open(self, upload: Upload, name: str, path: Path, place: int) -> None:
        scratch = Scratch(self._folder)
        members = list(_pack_captures(files_of(path, scratch), scratch))
        folder = self._new_folder() / path.name  # a report shows it for files of one name, and joins those in one
        folder.mkdir()
        for member in members:
            inner = (member.source if isinstance(member, InputError) else member.name).partition("/")[2]
            full_name = f"{name}/{inner}" if inner else name
            if is_unrelated(full_name):
                continue
            shown = name if len(members) == 1 else full_name  # an archive of one file is only its wrapping
            try:
                file, profile = self._load(member, inner or name, folder)
            except MachineFault as error:
                self._note_fault(shown, error, place, upload)
                continue
            except InputError as error:
                self._note(shown, error, place)
                continue
            side, pasted = side_of(full_name), isinstance(upload, Paste)
            if not (_is_our_answer(file, profile) or (pasted and _is_a_remark(profile))):
                part = find_part(shown, self._cases)
                self.found.documents.append(Document(shown, file, _hash(file), side, part, place, upload, profile))
        scratch.remove()

    def _load(self, member: InputFile | InputError, name: str, folder: Path) -> tuple[Path, Profile]:
        """Keeps a member that loads, under its own name, by which the report will call it."""
        if isinstance(member, InputError):
            raise member
        if member.cut:
            raise InputError(name, "the archive is cut short", COPY_AGAIN)
        kept = self.found.documents
        size = sum(path.stat().st_size for path in (member.path, *(document.path for document in kept)))
        if len(kept) >= MOST_DOCUMENTS or size > limits.UNPACKED_BYTES:
            raise InputError(name, "earlier files make up all that is read from one ticket", "open a new ticket")
        try:
            profile = load(member.path, machine_code=False)
        except SourcePage:  # it goes with its profile, as a build log does
            profile = Profile(sources=(name,))
        taken = {file.name for file in folder.iterdir()}
        return member.path.rename(folder / distinct(file_name(name), taken)), profile

    def _note(self, name: str, error: InputError, place: int) -> None:
        """A report was meant to be read, whatever it turns out to hold. Beside profiles, so was after.csv."""
        if not isinstance(error, UnrelatedInput) or ".ncu-rep" in name.lower():
            self.found.problems.append(Problem(name, error.cause, error.remedy, suggests_profile(name), place))
        elif name.lower().endswith(".csv") and side_of(name.rpartition("/")[2]):
            self.found.problems.append(Problem(name, error.cause, error.remedy, worth_telling=False, upload=place))

    def _note_fault(self, name: str, error: MachineFault, place: int, upload: Upload) -> None:
        address = f"{upload.post if isinstance(upload, Paste) else upload.url}/{name}"
        problem = Problem(name, error.cause, error.remedy, upload=place, try_again=True, failed_at=address)
        self.found.problems.append(problem)

    def _explain(self, error: TrackerError, limit: int) -> tuple[str, str]:
        """The cause and the remedy, without the addresses that the error holds."""
        if isinstance(error, TooLarge):
            if limit < self._largest_bytes:
                return "newer files used up this ticket's allowance for downloads", "open a new ticket"
            cause = f"it is larger than the limit of {limit / MEGABYTE:g} MB"
            return cause, "compress it, profile fewer launches, or raise --max-size"
        if isinstance(error, NotShared):
            return "not all readers of this ticket may be able to open it", "attach it to this ticket"
        if isinstance(error, Refused):
            remedy = self._tracker.download_remedy
            if error.status in (401, 403):
                remedy = f"the token needs {self._tracker.read_needs}; if it has that, {remedy}"
            return f"it could not be downloaded ({error.status}, {error.reason})", remedy
        return "its download failed", "the next run tries again; if this stays, attach the file again"

    def _new_folder(self) -> Path:
        return Path(mkdtemp(dir=self._folder))


def _is_a_remark(profile: Profile) -> bool:
    """A figure or two, or a table of timings: people write those in any discussion."""
    figures = [key for launch in profile.launches for key in launch.metrics]
    return not profile.builds and (len(figures) < 3 or set(figures) == {"duration_ns"})


def _pack_captures(members: Sequence[InputFile | InputError], scratch: Scratch) -> Iterator[InputFile | InputError]:
    """The files that `ncuinsight capture` packs are one run and say little apart, however deep they lie."""
    whole = {member.name: member for member in members if isinstance(member, InputFile) and not member.cut}
    for member in members:
        folder, _, name = member.name.rpartition("/") if isinstance(member, InputFile) else ("", "", "")
        parts = {part: file.path for part in _OF_A_CAPTURE if (file := whole.get(f"{folder}/{part}"))}
        if name not in parts or len(parts) < 2 or _OF_A_CAPTURE[0] not in parts:
            yield member
        elif name == _OF_A_CAPTURE[0]:
            with zipfile.ZipFile(packed := scratch.new_path(), "w") as archive:
                for part, path in parts.items():
                    archive.writestr(zipfile.ZipInfo(part), path.read_bytes())  # undated, so that copies hash alike
            yield InputFile(folder, packed, b"")


def _is_our_answer(path: Path, profile: Profile) -> bool:
    """Someone's copy of our comment or report, whose figures load like a table typed by hand."""
    typed = any(launch.capture.tool == "table" for launch in profile.launches)
    return typed and is_own_output(path, _LONGEST_PREAMBLE)


def _hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
