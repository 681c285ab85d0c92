"""Imports go one way, and the later stages know no rule by its id."""

import ast
from graphlib import TopologicalSorter

import pytest

from ncuinsight.rules import RULES
from tests.paths import ROOT

# Each may import only from those on earlier lines.
LAYERS = (
    ("defaults", "sanitise"),
    ("errors",),
    ("model",),
    ("gpu", "code"),
    ("loaders", "perf"),
    ("fixes",),
    ("rules",),
    ("explain",),
    ("analysis", "render"),
    ("api",),
    ("tickets", "capture"),
    ("cli",),
    ("__main__",),
)
LEVELS = {name: level for level, names in enumerate(LAYERS) for name in names}
SOURCES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): ast.parse(path.read_bytes())
    for path in (ROOT / "ncuinsight").rglob("*.py")
}
del SOURCES["ncuinsight"]  # it gathers the public names, on first use


def imports_of(module):
    """Also those inside functions, which hide a cycle without curing it."""
    found = set()
    for node in ast.walk(SOURCES[module]):
        if isinstance(node, ast.Import):
            found.update(alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            members = (f"{node.module}.{alias.name}" for alias in node.names)
            found.update(member if member in SOURCES else node.module for member in members)
    return found & SOURCES.keys()


def layer_of(module):
    return module.split(".")[1]


@pytest.mark.slow
def test_imports_go_one_way():
    upward = [
        (module, target)
        for module in SOURCES
        for target in imports_of(module)
        if layer_of(target) != layer_of(module) and LEVELS[layer_of(target)] >= LEVELS[layer_of(module)]
    ]
    assert upward == []


@pytest.mark.slow
def test_there_is_no_cycle():
    order = list(TopologicalSorter({module: imports_of(module) for module in SOURCES}).static_order())
    assert len(order) == len(SOURCES)


def test_no_rule_imports_another():
    rules = {f"ncuinsight.rules.{rule.id.replace('-', '_')}" for rule in RULES} & SOURCES.keys()
    assert len(rules) > 10
    assert {module: imports_of(module) & rules for module in rules if imports_of(module) & rules} == {}


def test_the_later_stages_know_no_rule_by_its_id():
    ids = {rule.id for rule in RULES} - {"block-size"}  # also a resource and a fix
    named = [
        (module, node.value)
        for module, tree in SOURCES.items()
        if layer_of(module) in ("analysis", "render")
        for node in ast.walk(tree)
        if isinstance(node, ast.Constant) and node.value in ids
    ]
    named += [
        (path.name, one) for path in (ROOT / "templates").glob("*.j2") for one in ids if f'"{one}"' in path.read_text()
    ]
    assert named == []


def test_the_model_of_the_hardware_words_nothing():
    wordy = [
        module
        for module in SOURCES
        if layer_of(module) in ("gpu", "perf") and "ncuinsight.model.quantities" in imports_of(module)
    ]
    assert wordy == []


def test_the_decision_words_nothing():
    deciding = [module for module in SOURCES if module.rpartition(".")[2].startswith("decide")]
    assert len(deciding) >= 2
    for module in deciding:
        assert not any(isinstance(node, ast.JoinedStr) for node in ast.walk(SOURCES[module])), module
        assert "ncuinsight.model.quantities" not in imports_of(module)
