import pytest
import zstandard

from tests.paths import FIXTURES


@pytest.fixture
def unpacked_report(tmp_path):
    """A report as ncu wrote it, with its host, command line and folders."""
    path = tmp_path / "triad.ncu-rep"
    with zstandard.open(FIXTURES / "triad_w32.ncu-repz", "rb") as packed:
        path.write_bytes(packed.read())
    return path
