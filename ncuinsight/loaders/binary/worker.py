"""The only code that touches NVIDIA's `ncu_report`, run as a script in a process of its own.

Each line of standard input is a JSON request. The JSON answer goes to the file that the request names, and one byte on
standard output then says whether the worker takes another. It imports nothing of ours, so that it starts quickly.
"""

import json
import mmap
import os
import sys
from collections.abc import Callable, Iterator
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

Json = dict[str, Any]

READY, SPENT = b"+", b"."
NO_LIBRARY = 3
CANNOT_WRITE = 4
_SAMPLES = "smsp__pcsamp_warps_issue_stalled_"
_LAUNCHES_WITHOUT_A_GAUGE = 20
_MOST_TIME_SAMPLES = 1000


def _text(value: object) -> str:
    """The library hands undecodable bytes on as lone surrogates."""
    return str(value or "").encode(errors="replace").decode()


def _read_launch(action: Any, request: Json) -> Json | None:
    if not action.name():
        return None
    kernel = action.workload_type() == action.WorkloadType_KERNEL
    metrics = {}
    for key, names in request["metrics"].items():
        for name in names:
            metric = action.metric_by_name(name)
            if metric is None or not metric.has_value():
                continue
            # A range sums the launch figures of its kernels.
            if kernel or not name.startswith("launch__") or metric.num_instances() <= 1:
                metrics[key] = metric.as_double()
                break
    device = action.metric_by_name("device__attribute_display_name")
    return {
        "kernel": _text(action.name(action.NameBase_DEMANGLED) or action.name()),
        "mangled": _text(action.name(action.NameBase_MANGLED)) if kernel else None,
        "workload": action.workload_type(),
        "device": None if device is None else _text(device.as_string()),
        "nvtx": _nvtx_ranges(action.nvtx_state()),
        "metrics": metrics,
        "opcodes": {name: counts for name in request["opcodes"] if (counts := _by_opcode(action, name))},
        "advice": [_advice(result) for result in action.rule_results_as_dicts() if "rule_message" in result],
    }


def _by_opcode(action: Any, name: str) -> dict[str, float]:
    metric = action.metric_by_name(name)
    if metric is None or not metric.has_correlation_ids():
        return {}
    opcodes = metric.correlation_ids()
    return {opcodes.as_string(index): metric.as_double(index) for index in range(metric.num_instances())}


def _nvtx_ranges(state: Any) -> list[tuple[str, str]]:
    """Each range's domain and name."""
    if state is None:
        domains = []
    else:
        domains = [state.domain_by_id(domain) for domain in state.domains()]
    ranges = [(domain, name) for domain in domains for name in domain.start_end_ranges()]
    ranges += [(domain, name) for domain in domains for name in domain.push_pop_ranges()]
    return [(_text(domain.name()), _text(name)) for domain, name in ranges]


def _read_source_suffixes(action: Any, request: Json) -> list[str]:
    return sorted({Path(_text(path)).suffix for path in action.source_files()} - {""})


def _advice(result: Json) -> list[Any]:
    estimate = result.get("speedup_estimation") or {}
    message = _text(result["rule_message"].get("message"))
    return [_text(result.get("rule_identifier")), message, estimate.get("speedup"), int(estimate.get("type", 0))]


def _read_instructions(action: Any, request: Json) -> Json:
    """Every instruction as its address, text, file, line, counts and samples; and the text of each file."""
    samples = _by_address(action, {_SAMPLES + spelling: reason for spelling, reason in request["reasons"].items()})
    counts = _by_address(action, request["counts"])
    rows = []
    for address in sorted({*counts, *samples}):
        place = action.source_info(address)
        path, line = (_text(place.file_name()), place.line()) if place else (None, None)
        rows.append(
            (address, _text(action.sass_by_pc(address)), path, line, counts.get(address, {}), samples.get(address, {}))
        )
    paths = {row[2] for row in rows} - {None}
    texts = {_text(path): text for path, text in dict(action.source_files()).items()} if paths else {}
    texts = {path: _text(text) for path, text in texts.items() if path in paths}
    timelines, clock = _read_timelines(action, request["timelines"]), _read_numbers(action, request["clock"])
    return {"rows": rows, "texts": texts, "timelines": timelines, "clock": clock}


def _read_numbers(action: Any, names: list[str]) -> list[float]:
    return [0.0 if (metric := action.metric_by_name(name)) is None else metric.as_double() for name in names]


def _read_timelines(action: Any, wanted: dict[str, str]) -> Json:
    """Sampled metrics as their timestamps and values. Their names start with a unit that differs from chip to chip."""
    names = {name.rpartition(".TriageCompute.")[2]: name for name in action.metric_names() if "TriageCompute" in name}
    found = {}
    for key, name in wanted.items():
        metric = action.metric_by_name(names[name]) if name in names else None
        if metric is not None and metric.has_correlation_ids():
            count, times = metric.num_instances(), metric.correlation_ids()
            places = range(1, count, 1 + count // _MOST_TIME_SAMPLES)  # the first has no timestamp
            found[key] = [(times.as_uint64(place), metric.as_double(place)) for place in places]
    return found


def _by_address(action: Any, keys: dict[str, str]) -> dict[int, dict[str, int]]:
    """The values that are not 0 of these metrics, under our keys. Each metric lists its own addresses."""
    found: dict[int, dict[str, int]] = {}
    for name, key in keys.items():
        metric = action.metric_by_name(name)
        if metric is None or not metric.has_correlation_ids():
            continue
        addresses = metric.correlation_ids()
        for instance in range(metric.num_instances()):
            if count := metric.as_uint64(instance):
                found.setdefault(addresses.as_uint64(instance), {})[key] = count
            elif key == "executed":  # which lists every instruction
                found.setdefault(addresses.as_uint64(instance), {})
    return found


def _private_bytes() -> int | None:
    try:
        _, resident, shared, *_ = map(int, Path("/proc/self/statm").read_text().split())
    except OSError:
        return None
    return (resident - shared) * mmap.PAGESIZE


def _actions(context: Any, indices: list[int]) -> Iterator[Any]:
    ranges = [context.range_by_idx(number) for number in range(context.num_ranges())]
    sizes = [part.num_actions() for part in ranges]
    for index in indices:
        for part, size in zip(ranges, sizes, strict=True):
            if index < size:
                yield part.action_by_idx(index)
                break
            index -= size
        else:
            yield None


_READERS: dict[str, Callable[[Any, Json], Any]] = {
    "launch": _read_launch,
    "instructions": _read_instructions,
    "source suffixes": _read_source_suffixes,
}


def _is_spent(launches_read: int, budget_bytes: int) -> bool:
    """The library never frees a launch, so a worker stops at its budget and leaves the rest to a fresh one."""
    used = _private_bytes()
    if used is None:
        return launches_read >= _LAUNCHES_WITHOUT_A_GAUGE
    return used > budget_bytes


def _open_report(ncu_report: Any, path: str) -> Any:
    """Open it without the package's nvperf library, which adds nothing that we read and takes 110 MB and 0.1 s."""
    try:
        return ncu_report._ncu_report.load_report(path, str(Path(__file__).parent))
    except (AttributeError, TypeError):  # that call is not public, and a later version may change it
        return ncu_report.load_report(path)


def _serve(open_report: Callable[[str], Any], replies: int) -> int:
    launches_read = 0
    for line in sys.stdin:
        request, answers, spent = json.loads(line), list[Any](), False
        for action in _actions(open_report(request["report"]), request["indices"]):
            answers.append(None if action is None else _READERS[request["read"]](action, request))
            launches_read += 1
            if spent := _is_spent(launches_read, request["budget_bytes"]):
                break
        try:
            Path(request["answer"]).write_text(json.dumps(answers))
        except OSError:
            return CANNOT_WRITE
        os.write(replies, SPENT if spent else READY)
        if spent:
            break
    return 0


def main() -> int:
    replies = os.dup(sys.stdout.fileno())
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # the library prints its complaints there
    sys.path[:] = sys.argv[1:]
    try:
        import ncu_report
    except (ImportError, OSError):
        return NO_LIBRARY
    return _serve(lru_cache(maxsize=1)(partial(_open_report, ncu_report)), replies)


if __name__ == "__main__":
    os._exit(main())  # the library's destructors are slow, and have nothing to save
