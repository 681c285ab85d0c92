"""ncu's own `==PROF==` lines, and the refusal of text that holds no launch."""

import re
from collections.abc import Iterator

from ncuinsight.errors import CAPTURE, COPY_AGAIN, EXPORT_AGAIN, NSYS_SUMMARY, InputError, UnrelatedInput
from ncuinsight.loaders.disclosure import quote_excerpt
from ncuinsight.loaders.formats.console_lines import is_kernel_heading, split_metric
from ncuinsight.loaders.formats.ncu_advice import rule_of
from ncuinsight.loaders.values.fields import find_field

_MESSAGE = re.compile(r"==(PROF|WARNING|ERROR)==(?: |$)(.*)")
_NVPROF_MESSAGE = re.compile(r"(?:==\d+==|======== (?=Error|Warning)) ?(.*)")
_CONNECTED = re.compile(r"Connected to process (\d+)")
_DISCONNECTED = re.compile(r"Disconnected from process (\d+)")
_EXIT = re.compile(r"(?:application returned an error code|Application returned non-zero code) \(?(-?\d+)")
# Only these words of an error are repeated. The rest of its line may hold paths, hosts and the program's arguments.
_KNOWN_ERRORS = re.compile(
    r"ERR_NVGPU[A-Z]*|LaunchFailed|UnknownError|ResourceUnavailable|InsufficientPrivilege|No kernels were profiled"
    r"|Failed to find metric(?: (?:regex:\^)?[a-z]\w*_\w+)?|did not match any section|[Oo]ut of memory"
    r"|(?:Failed|Unable) to (?:profile|prepare kernel|connect|launch|load|open|create|initialize|allocate|save|write)"
    r"|An error (?:occurred while trying to profile|was reported by the driver)|returned an error code \(-?\d{1,3}\)"
    r"|driver resource was unavailable|not supported|not compatible|does not exist|not have permission"
)
_REMEDIES = {
    r"ERR_NVGPUCTRPERM|permission": "run ncu as root, or let users read the GPU's performance counters"
    " (NVreg_RestrictProfilingToAdminUsers=0)",
    r"No kernels were profiled": "check the --kernel-name, --launch-skip and NVTX filters, and add"
    " `--target-processes all` if a child process runs the kernels",
    r"Failed to find metric|[Ii]nvalid metric": "correct the metric's name: `ncu --query-metrics` lists them",
    r"resource was unavailable|ResourceUnavailable": "stop whatever else holds the counters, such as DCGM",
    r"failed to connect to the CUDA driver": "run it on a machine with an NVIDIA GPU, where nvidia-smi works",
    r"not supported|[Uu]nsupported|driver": "use a version of ncu that supports this GPU and its driver",
    r"LaunchFailed|error code": "make the program run cleanly first (try compute-sanitizer), then profile it again",
    r"": "mend that and run ncu again",
}
_WHOLE_BUILD = f"give the whole output of `nvcc -Xptxas -v`, and {CAPTURE}"
_WHOLE_OUTPUT = "paste ncu's whole output for the kernel, from the line with its name on, or attach the .ncu-rep"
_OTHER_THINGS = (
    (
        r"\Aversion https://git-lfs",
        "this is a Git LFS pointer, not the file that it stands for",
        "run `git lfs pull`, or download the raw file",
    ),
    (
        r"(?is)\A\s*(?:<\?xml.{0,200}?)?(?:<!--.{0,500}?-->\s*)?<(?:!doctype html|html)(?=.*(?:sign|log)[ -_]?in)",
        "this is a web page (HTML) that asks to sign in, saved in place of the attachment",
        "download the file again while signed in",
    ),
    (
        r'(?im)^.{0,20}\bAddress"?[,;\t]"?Source\b|^"?(?:#|Line No)"?[,;\t]"?(?:Address|Source)\b'
        r"|^Address {2,}Source\b",
        "this is the source page of a report, which has no launch metrics",
        EXPORT_AGAIN,
    ),
    (
        r'(?m)^"?(?:Launch Settings|Session Info|Device Attributes)"?$',
        "this is the session page of a report, which has no launch metrics",
        EXPORT_AGAIN,
    ),
    (
        r"Time \(%\)\W+Total Time \(ns\)|Duration \(ns\)\W+CorrId|Generating SQLite file|\.nsys-rep\b",
        "this is output of Nsight Systems, without its summary of kernels",
        NSYS_SUMMARY,
    ),
    (
        r'(?m)^"ID","Process ID"[^\n]*\Z',
        "ncu's CSV is cut short at its header, before its first launch",
        COPY_AGAIN,
    ),
    (
        r'"\(\d+, \d+, \d+\)","\(\d+, \d+, \d+\)"|"127\.0\.0\.1","'
        r'|"(?:Launch Statistics|Occupancy|GPU Speed Of Light\w*[^"]*|Command line profiler metrics)","[^"]+","',
        "these are rows of ncu's CSV without the header line and columns that say what they hold",
        "attach the export as ncu wrote it",
    ),
    (
        r"\d+ bytes (?:stack frame|spill (?:stores|loads))|\bUsed \d+ registers",
        "these are lines that ptxas prints on registers and spills, without a whole entry or the kernel's time",
        _WHOLE_BUILD,
    ),
    (
        r"\b(?:ptxas|nvlink) +(?:info|warning|error|fatal) *:",
        "these are lines that ptxas or nvlink prints, without any kernel's registers or time",
        _WHOLE_BUILD,
    ),
    (
        r"\bREG:\d+ +STACK:\d+",
        "this is cuobjdump's list of resources, which holds no launch or time",
        _WHOLE_BUILD,
    ),
)
_ADVICE = re.compile(r"(?m)^\W*(?:OPT|WRN|INF) {3}\w|Est\. (?:Local )?Speedup: \d")
_OF_RESULTS = (" ", '"')
_TIME_OF_DAY = re.compile(r"\d:\d\d:\d\d")
_LONGEST_ANNOUNCEMENT = 400
_MOST_KEPT = 20
_HEAD_CHARACTERS = 2**16


class ProfilerLog:
    def __init__(self) -> None:
        self.errors: list[str] = []
        self.clock_control: str | None = None
        self.cache_control: str | None = None
        self.from_profiler = False
        self.concurrent: set[str] = set()  # the processes that ran at the same time as another
        self.announcements: dict[str, str] = {}  # by process, the command or the line that a job printed before it
        self._command = self._last_line = ""
        self._connected: set[str] = set()
        self._wrote_report = False
        self._head: list[str] = []
        self._room = _HEAD_CHARACTERS

    def feed(self, line: str) -> bool:
        """True if the line holds nothing but a message of the profiler's."""
        if self._room > 0:
            self._head.append(line[: self._room])
            self._room -= len(line)
        if "without fixed GPU frequencies" in line[:120]:
            self.clock_control = "none"
        if len(line) > 1 and not line.startswith("==PROF=="):
            self._last_line = line
            if not line.startswith(_OF_RESULTS) and "ncu " in line:
                self._command = line
        if "==" not in line:
            return False
        if found := _MESSAGE.search(line):
            self._note(found[1], found[2].strip())
        elif found := _NVPROF_MESSAGE.match(line):
            self._note("ERROR" if found[1].startswith("Error") else "PROF", found[1].strip())
        return found is not None and not line[: found.start()].strip(' \t"')

    def _note(self, level: str, text: str) -> None:
        self.from_profiler = True
        text = text.rstrip(',;\t" ')
        if "unmodified GPU clocks" in text:
            self.clock_control = "none"
        elif "uncontrolled GPU caches" in text:
            self.cache_control = "none"
        elif process := _CONNECTED.match(text):
            self._connect(process[1])
        elif process := _DISCONNECTED.match(text):
            if len(self._connected) > 1:
                self.concurrent |= self._connected
            self._connected.discard(process[1])
        elif text.startswith("Report: "):
            self._wrote_report = True
        elif (level == "ERROR" or "No kernels were profiled" in text) and text and len(self.errors) < _MOST_KEPT:
            self.errors.append(text)

    def _connect(self, process: str) -> None:
        self._connected.add(process)
        above = self._command or self._last_line
        if not above.startswith(_OF_RESULTS) and not _TIME_OF_DAY.search(above):
            self.announcements[process] = above[:_LONGEST_ANNOUNCEMENT]
        self._command = self._last_line = ""

    def notices(self) -> Iterator[tuple[str, str]]:
        if code := next(filter(None, map(_EXIT.search, self.errors)), None):
            yield "program-failed", f"the program exited with error code {code[1]}, so its results may be wrong"
        if other := [error for error in self.errors if not _EXIT.search(error)]:
            yield "profiler-error", f"the profiler reported {_describe_errors(other)}"

    def refusal(self, source: str) -> InputError:
        """Why a file without launches is of no use."""
        head = "".join(self._head)
        if self.errors:
            said = _describe_errors(self.errors)
            return InputError(
                source, f"profiling failed, and the profiler printed only {said}", remedy_for(self.errors)
            )
        for pattern, cause, remedy in _OTHER_THINGS:
            if re.search(pattern, head):
                return InputError(source, cause, remedy)
        if excerpt := _name_excerpt(head):
            return InputError(source, f"this is {excerpt}, too little to judge a kernel by", _WHOLE_OUTPUT)
        if self._wrote_report:
            return InputError(source, "this is only the log of a run", "give the report that its `Report:` line names")
        if self.from_profiler:
            return InputError(source, "this log of the profiler's ends before any result", EXPORT_AGAIN)
        if not head.strip():
            return InputError(source, "the file is empty", COPY_AGAIN)
        return UnrelatedInput(source, "this is not profiler output or a build log", CAPTURE)


def _describe_errors(errors: list[str]) -> str:
    known = dict.fromkeys(found[0] for error in errors if (found := _KNOWN_ERRORS.search(error)))
    return " and ".join(f'"{words}"' for words in list(known)[:2]) or "an error (see the file's ==ERROR== lines)"


def remedy_for(errors: list[str]) -> str:
    """Say what to do about ncu's error messages."""
    return next(remedy for words, remedy in _REMEDIES.items() if re.search(words, " ".join(errors)))


def _name_excerpt(text: str) -> str | None:
    """What part of ncu's console text this is, and what it lacks."""
    if _ADVICE.search(text) or ("kernel" in text and rule_of(text) not in {"", "LaunchConfiguration"}):
        return "ncu's advice, without the tables of metrics that it follows"
    lines = [line.strip() for line in text.splitlines()]
    for row in filter(None, (split_metric(line, summary=False) for line in lines)):
        in_ncus_layout = row.unit and not row.label.islower() and find_field(row.label, row.unit)
        if in_ncus_layout or re.fullmatch(r"[a-z\d]+__\w+\.[\w.]+", row.label):
            return f"ncu's row for {quote_excerpt(row.label, 80)}, without the kernel's name or the rest of its table"
    if any(map(is_kernel_heading, lines)):
        return "the line with which ncu names a launch, without the metrics that follow it"
    return None
