import functools
import tarfile

import pytest

import ncuinsight
from benchmarks.fixes.launches import SETS
from tests.paths import FIXTURES


@pytest.fixture(scope="session")
def exports(tmp_path_factory):
    """The folder of the measured fixes' launches: FAMILY.FIXED.raw.csv and .basic.csv."""
    folder = tmp_path_factory.mktemp("fixes")
    for name in ("lab", "tuning"):
        with tarfile.open(SETS[name] / "exports.tar.xz") as tar:
            tar.extractall(folder, filter="data")
    return folder


@pytest.fixture(scope="session")
def report_on(exports):
    return functools.cache(lambda name, view="raw": ncuinsight.analyze(exports / f"{name}.{view}.csv"))


@pytest.fixture(scope="session")
def judged(report_on):
    return lambda name, view="raw": report_on(name, view).results.kernels[0]


@pytest.fixture(scope="session")
def compared(exports):
    return lambda before, after: ncuinsight.compare(exports / f"{before}.raw.csv", exports / f"{after}.raw.csv")


@pytest.fixture(scope="session")
def workload():
    """Judges one launch of a whole program alone, so that no faster launch beside it gives the answer away."""
    load = functools.cache(lambda name: ncuinsight.load(FIXTURES / "workloads" / f"{name}.raw.csv.xz"))

    def judge(name, is_meant):
        (launch,) = filter(is_meant, load(name).launches)
        return ncuinsight.analyze(ncuinsight.Profile((launch,), sources=(name,))).results.kernels[0]

    return judge
