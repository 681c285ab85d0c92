"""What the files state about a launch and about its capture, as titles and values."""

from collections.abc import Iterable, Sequence

from ncuinsight.model.catalogue import CATALOGUE
from ncuinsight.model.occupancy import LIMITER_TITLES, Limiter
from ncuinsight.model.profile import Launch
from ncuinsight.model.quantities import counted, listing, quantity
from ncuinsight.model.report import Results
from ncuinsight.model.results import KernelResult
from ncuinsight.render.labels import MISSING, achieved, amount


def launch_facts(kernel: KernelResult) -> dict[str, str]:
    """The launch's shape and resources, as far as the file states them."""
    launch, spread = kernel.launch, kernel.duration_range_ns
    shared = [size for key in ("static_shared_bytes", "dynamic_shared_bytes") if (size := launch.get(key)) is not None]
    repeats = f"{kernel.launches:,}"
    if spread and kernel.launches > 1:
        repeats += f", from {quantity(spread[0], 'ns')} to {quantity(spread[1], 'ns')}"
    facts = {
        "Launches": repeats if kernel.launches > 1 else MISSING,
        "Grid": _shape(launch.grid, launch.get("grid_size"), "block"),
        "Block": _shape(launch.block, launch.get("block_size"), "thread"),
        "Registers per thread": amount(launch.get("registers_per_thread")),
        "Shared memory per block": amount(sum(shared) if shared else None, "byte"),
        "Theoretical occupancy": amount(kernel.theoretical_pct, "%"),
        "Occupancy limited by": _limiters(kernel) or MISSING,
        "Not in the file, assumed no limit": _resources(kernel.occupancy.unknown if kernel.occupancy else ())
        or MISSING,
        "Achieved occupancy": achieved(launch.get("achieved_occupancy_pct")),
    }
    return {title: value for title, value in facts.items() if value != MISSING}


def _shape(sides: tuple[int, int, int] | None, size: float | None, noun: str) -> str:
    if sides and sides[1:] != (1, 1):
        return f"{' × '.join(map(str, sides if sides[2] > 1 else sides[:2]))} {noun}s"
    size = size or (sides[0] if sides else None)
    return counted(round(size), noun) if size else MISSING


def conditions(results: Results, *, private: bool) -> dict[str, list[str]]:
    """How the inputs were captured: for each fact that they state, its distinct values."""
    launches = [*(kernel.launch for kernel in results.kernels), *results.failed]
    captures = list(dict.fromkeys(launch.capture for launch in launches))
    devices = list(dict.fromkeys(map(_device, launches)))
    facts: dict[str, Iterable[str | None]] = {
        # A file that does not name its GPU describes it in part.
        "GPU": (device for device in devices if not any(other.endswith(f", {device}") for other in devices)),
        "SM clock": [_span(launches, "sm_clock_hz")],
        "DRAM clock": [_span(launches, "dram_clock_hz")],
        "Profiler": (f"{capture.tool} {capture.version}" for capture in captures if capture.version),
        "Clock control": (capture.clock_control for capture in captures),
        "Cache control": (capture.cache_control for capture in captures),
        "Replay mode": (capture.replay_mode for capture in captures),
        "Host": (capture.host for capture in captures if private),
        "Command line": (capture.command_line for capture in captures if private),
    }
    distinct = {title: list(dict.fromkeys(filter(None, values))) for title, values in facts.items()}
    return {title: values for title, values in distinct.items() if values}


def _device(launch: Launch) -> str:
    capability = "CC {}.{}".format(*launch.compute_capability) if launch.compute_capability else None
    sms = launch.get("sm_count")
    return ", ".join(filter(None, (launch.device, capability, f"{sms:.0f} SMs" if sms else None)))


def _span(launches: Iterable[Launch], key: str) -> str | None:
    values = [value for launch in launches if (value := launch.get(key))]
    ends = (min(values), max(values)) if values else ()
    return " to ".join(dict.fromkeys(quantity(value, CATALOGUE[key].unit) for value in ends))


def _limiters(kernel: KernelResult) -> str:
    """What holds the occupancy under 100%, if anything does."""
    below_full = kernel.occupancy and kernel.occupancy.theoretical_pct < 100
    if kernel.occupancy and below_full:
        return _resources(kernel.occupancy.limiters)
    return ""


def _resources(found: Sequence[Limiter]) -> str:
    if found:
        return listing(LIMITER_TITLES[limiter] for limiter in found)
    return ""
