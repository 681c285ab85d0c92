"""What one SM of each GPU generation holds, and how it hands those resources out."""

from msgspec import Struct
from msgspec.structs import replace

from ncuinsight.gpu.products import version_of
from ncuinsight.model.profile import Launch

KIB = 1024
WARP_SIZE = 32
SECTOR_BYTES = 32
MAX_BARRIERS = 16  # per block

ComputeCapability = tuple[int, int]


class Architecture(Struct, frozen=True):
    """One SM. The defaults are what every GPU since Ampere shares."""

    compute_capability: ComputeCapability | None
    family: str | None
    max_warps: int
    max_blocks: int
    carve_outs: tuple[int, ...]  # the sizes that shared memory can take, rising; empty if unknown
    l1_and_shared_bytes: int | None
    barriers: int | None = None  # the pool that resident blocks share, where it can limit them
    schedulers: int = 4
    registers: int = 64 * KIB
    register_partitions: int = 4
    register_unit: int = 256
    max_registers_per_block: int = 64 * KIB
    max_registers_per_thread: int = 255
    max_block_size: int = 1024
    shared_unit: int = 128
    reserved_shared_bytes: int = KIB
    shared_cap_bytes: int | None = None  # per block, where that is less than the SM holds
    has_dram_counters: bool = True

    @property
    def name(self) -> str:
        """Such as "Hopper (CC 9.0)"; just the half that is known, otherwise."""
        if self.compute_capability is None:
            return self.family or "an unidentified GPU"
        version = f"CC {version_text(self.compute_capability)}"
        if self.family:
            return f"{self.family} ({version})"
        return version

    @property
    def max_shared_bytes(self) -> int | None:
        return self.carve_outs[-1] if self.carve_outs else None

    @property
    def ncu_can_profile(self) -> bool:
        """Nsight Compute starts at Volta; older GPUs need nvprof."""
        return self.family not in ("Tesla", "Fermi", "Kepler", "Maxwell", "Pascal")


def version_text(version: ComputeCapability) -> str:
    return "{}.{}".format(*version)


def _kib(*sizes: int) -> tuple[int, ...]:
    return tuple(size * KIB for size in sizes)


_UP_TO_100 = _kib(0, 8, 16, 32, 64, 100)
_UP_TO_164 = _UP_TO_100 + _kib(132, 164)
_UP_TO_228 = _UP_TO_164 + _kib(196, 228)

_VOLTA = Architecture(
    (7, 0), "Volta", 64, 32, _kib(0, 8, 16, 32, 64, 96), 128 * KIB, shared_unit=256, reserved_shared_bytes=0
)
_MAXWELL = replace(_VOLTA, family="Maxwell", shared_cap_bytes=48 * KIB)
_PASCAL = replace(_MAXWELL, family="Pascal")
_KEPLER = replace(_MAXWELL, family="Kepler", max_blocks=16, carve_outs=_kib(16, 32, 48), l1_and_shared_bytes=64 * KIB)
_FERMI = Architecture(
    (2, 0),
    "Fermi",
    48,
    8,
    _kib(16, 48),
    64 * KIB,
    schedulers=2,
    registers=32 * KIB,
    register_partitions=2,
    register_unit=64,
    max_registers_per_block=32 * KIB,
    max_registers_per_thread=63,
    reserved_shared_bytes=0,
)
_TESLA = Architecture(
    (1, 3),
    "Tesla",
    32,
    8,
    _kib(16),
    16 * KIB,
    schedulers=1,
    registers=16 * KIB,
    register_partitions=2,
    register_unit=512,
    max_registers_per_block=16 * KIB,
    max_registers_per_thread=124,
    max_block_size=512,
    shared_unit=512,
    reserved_shared_bytes=0,
)


def _fixed_split(base: Architecture, version: ComputeCapability, shared_kib: int, l1_kib: int) -> Architecture:
    """Maxwell and Pascal keep shared memory apart from L1."""
    total = (shared_kib + l1_kib) * KIB
    return replace(base, compute_capability=version, carve_outs=_kib(shared_kib), l1_and_shared_bytes=total)


def _small_tegra(base: Architecture) -> Architecture:
    return replace(base, max_registers_per_block=32 * KIB, has_dram_counters=False)


_TABLE = (
    replace(_TESLA, compute_capability=(1, 2)),
    _TESLA,
    _FERMI,
    replace(_FERMI, compute_capability=(2, 1)),
    replace(_KEPLER, compute_capability=(3, 0), max_registers_per_thread=63),
    _small_tegra(replace(_KEPLER, compute_capability=(3, 2))),
    replace(_KEPLER, compute_capability=(3, 5)),
    replace(
        _KEPLER,
        compute_capability=(3, 7),
        registers=128 * KIB,
        carve_outs=_kib(80, 96, 112),
        l1_and_shared_bytes=128 * KIB,
    ),
    _fixed_split(_MAXWELL, (5, 0), 64, 24),
    _fixed_split(_MAXWELL, (5, 2), 96, 24),
    _small_tegra(_fixed_split(_MAXWELL, (5, 3), 64, 24)),
    replace(_fixed_split(_PASCAL, (6, 0), 64, 24), schedulers=2, register_partitions=2),
    _fixed_split(_PASCAL, (6, 1), 96, 48),
    _small_tegra(_fixed_split(_PASCAL, (6, 2), 64, 24)),
    _VOLTA,
    replace(_VOLTA, compute_capability=(7, 2), has_dram_counters=False),
    Architecture((7, 5), "Turing", 32, 16, _kib(32, 64), 96 * KIB, shared_unit=256, reserved_shared_bytes=0),
    Architecture((8, 0), "Ampere", 64, 32, _UP_TO_164, 192 * KIB),
    Architecture((8, 6), "Ampere", 48, 16, _UP_TO_100, 128 * KIB),
    Architecture((8, 7), "Ampere", 48, 16, _UP_TO_164, 192 * KIB, has_dram_counters=False),
    Architecture((8, 8), "Ampere", 48, 16, _UP_TO_100, 128 * KIB, has_dram_counters=False),
    Architecture((8, 9), "Ada", 48, 24, _UP_TO_100, 128 * KIB),
    Architecture((9, 0), "Hopper", 64, 32, _UP_TO_228, 256 * KIB, barriers=64),
    Architecture((10, 0), "Blackwell", 64, 32, _UP_TO_228, 256 * KIB, barriers=64),
    Architecture((10, 1), "Blackwell", 48, 24, _UP_TO_228, 256 * KIB, barriers=24, has_dram_counters=False),
    Architecture((10, 3), "Blackwell", 64, 32, _UP_TO_228, 256 * KIB, barriers=32),
    Architecture((10, 7), None, 32, 16, _UP_TO_228, None, barriers=16),
    Architecture((11, 0), "Blackwell", 48, 24, _UP_TO_228, 256 * KIB, barriers=24, has_dram_counters=False),
    Architecture((12, 0), "Blackwell", 48, 24, _UP_TO_100, 128 * KIB, barriers=24),
    Architecture((12, 1), "Blackwell", 48, 24, _UP_TO_100, 128 * KIB, barriers=24, has_dram_counters=False),
)

ARCHITECTURES = {entry.compute_capability: entry for entry in _TABLE if entry.compute_capability}


def architecture_of(launch: Launch) -> Architecture | None:
    """The SM that ran the launch: by compute capability or product name, else by the limits in its file."""
    version = version_of(launch)
    if version in ARCHITECTURES:
        listed = ARCHITECTURES[version]
        shared = int(launch.get("max_shared_per_sm_bytes") or 0)
        # Some chips have a mode with more shared memory than their compute capability promises.
        larger = shared > listed.carve_outs[-1] + KIB
        if larger:
            return replace(listed, carve_outs=(*listed.carve_outs, shared))
        return listed
    max_warps = _max_warps(launch)
    max_blocks = launch.get("max_blocks_per_sm") or launch.get("block_limit_blocks")
    if not max_warps or not max_blocks or max_blocks < 1:
        return None
    if launch.compute_capability is None and (match := _recognise(launch, max_warps, int(max_blocks))):
        return match
    return _from_attributes(launch, max_warps, int(max_blocks))


def _max_warps(launch: Launch) -> int | None:
    if (stated := launch.get("max_warps_per_sm")) and stated >= 1:
        return int(stated)
    warps, pct = launch.get("theoretical_warps_per_sm"), launch.get("theoretical_occupancy_pct")
    if warps and pct and warps > 0 and pct > 0:
        return 8 * round(100 * warps / pct / 8)  # every SM holds a multiple of 8, which undoes the rounding
    block_size, by_warps = launch.get("block_size"), launch.get("block_limit_warps")
    if not block_size or block_size < 1 or not by_warps:
        return None
    fitting = {entry.max_warps for entry in _TABLE if entry.max_warps // warps_in(int(block_size)) == by_warps}
    return fitting.pop() if len(fitting) == 1 else None


def warps_in(block_size: int) -> int:
    return -(-block_size // WARP_SIZE)


def _recognise(launch: Launch, max_warps: int, max_blocks: int) -> Architecture | None:
    """The family, where the limits fit only GPUs that allocate alike: 48 warps in 8 blocks is Fermi."""
    registers, shared = launch.get("registers_per_sm"), launch.get("max_shared_per_sm_bytes")
    matches = {
        replace(entry, compute_capability=None)
        for entry in _TABLE
        if (entry.max_warps, entry.max_blocks) == (max_warps, max_blocks)
        and registers in (None, entry.registers)
        and shared in (None, *entry.carve_outs)
    }
    return matches.pop() if len(matches) == 1 else None


def _from_attributes(launch: Launch, max_warps: int, max_blocks: int) -> Architecture:
    registers = int(launch.get("registers_per_sm") or 64 * KIB)
    schedulers = max(1, int(launch.get("schedulers_per_sm") or 4))
    shared = int(launch.get("max_shared_per_sm_bytes") or 0)
    reserved = launch.get("reserved_shared_bytes")
    if reserved is None:
        newer = launch.compute_capability is not None and launch.compute_capability >= (8, 0)
        reserved = launch.metrics.get("driver_shared_bytes", KIB if newer else 0)
    return Architecture(
        launch.compute_capability,
        None,
        max_warps,
        max_blocks,
        carve_outs=(shared,) if shared > 0 else (),
        l1_and_shared_bytes=None,
        schedulers=schedulers,
        registers=registers,
        register_partitions=schedulers,
        max_registers_per_block=registers,
        shared_unit=128 if reserved else 256,
        reserved_shared_bytes=128 * round(reserved / 128),  # "1.02 Kbyte"
    )
