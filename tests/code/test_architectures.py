"""The same source gives the same facts, whichever GPU it was compiled for."""

import random
import re

import pytest

from tests.code.listings import ARCHITECTURES, read_listing, read_listings

pytestmark = pytest.mark.parametrize("architecture", ARCHITECTURES)


def read(architecture, kernel):
    return read_listing(read_listings(architecture)[kernel])


def list_loads(code):
    loads = [access for access in code.accesses if access.operation == "load"]
    return sorted(loads, key=lambda access: access.instructions[0].offset)


def test_what_a_loop_carries(architecture):
    expected = {
        "scale": ("nothing", False),
        "row_sums": ("sum", False),
        "double_sums": ("sum", False),
        "long_sums": ("sum", False),
        "nearest": ("sum", False),
        "running_sums": ("recurrence", False),
        "smooth": ("recurrence", False),
        "follow": ("recurrence", False),
        "sum_in_memory": ("sum", True),
        "smooth_in_memory": ("recurrence", True),
    }
    loops = {kernel: read(architecture, kernel).loops for kernel in expected}
    assert {kernel: (loop.carries, loop.through_memory) for kernel, (loop,) in loops.items()} == expected


def test_chains_and_loads_in_flight(architecture):
    loops = [read(architecture, kernel).loops[0] for kernel in ("six_orbits", "row_sums", "smooth", "follow")]
    assert [(loop.chains, loop.loads_in_flight) for loop in loops] == [(6, 0), (1, 4), (1, 1), (0, 1)]


def test_where_an_address_comes_from(architecture):
    patterns = {
        kernel: [access.pattern for access in list_loads(read(architecture, kernel))]
        for kernel in ("follow", "look_up", "look_up_rows", "scale", "divide")
    }
    assert patterns == {
        "follow": ["chase"],
        "look_up": ["contiguous", "gather"],
        "look_up_rows": ["broadcast", "contiguous"],
        "scale": ["contiguous"],
        "divide": ["contiguous"],
    }


def test_strides_and_the_contiguous_index(architecture):
    (column,) = list_loads(read(architecture, "down_columns"))
    (row,) = list_loads(read(architecture, "row_sums"))
    assert (column.pattern, column.stride, column.contiguous_axis) == ("strided", 24_000, "y")
    assert (row.pattern, row.stride, row.contiguous_axis, row.step) == ("strided", 24_000, None, 16)
    assert sorted((one.pattern, one.bytes) for one in list_loads(read(architecture, "double_sums"))) == [
        ("broadcast", 8),
        ("contiguous", 8),
    ]


def test_a_division_is_told_from_the_indexing_around_it(architecture):
    shares = {kernel: read(architecture, kernel).spent.get("divisions", 0) for kernel in read_listings(architecture)}
    assert 0.35 < shares.pop("divide") < 0.65
    assert not any(shares.values())


def test_live_registers_hold_the_chains_and_fit_the_allocation(architecture):
    texts = read_listings(architecture)["six_orbits"]
    allocated = 1 + max(int(number) for sass in texts for number in re.findall(r"\bR(\d+)", sass))
    (loop,) = read_listing(texts).loops
    assert 6 <= loop.busy_registers < loop.live_registers <= allocated + 1


def test_an_unknown_instruction_takes_away_what_it_could_change(architecture):
    texts = [sass.replace("FADD", "FNEW") for sass in read_listings(architecture)["row_sums"]]
    (loop,) = read_listing(texts).loops
    assert (loop.carries, loop.chains, loop.live_registers) == (None, None, None)


def test_damaged_code_is_read_without_an_error(architecture):
    chance, listings = random.Random(architecture), list(read_listings(architecture).values())
    words = [word for texts in listings for sass in texts for word in sass.split()]
    for _ in range(60):
        texts = list(chance.choice(listings))
        for place in chance.sample(range(len(texts)), 6):
            parts = texts[place].split() or ["BRA"]
            parts[chance.randrange(len(parts))] = chance.choice(words)
            texts[place] = chance.choice([" ".join(parts), parts[0], "", f"@P0 BRA {16 * chance.randrange(40):#x}"])
        code = read_listing(texts)
        assert code is None or sum(code.spent.values()) == pytest.approx(1)
