"""The direction of imports, as docs/code.md gives it."""

import ast
import re
from graphlib import TopologicalSorter
from pathlib import Path

import liefit
import liefit_workflow
import pytest
from liefit.learn.families import FAMILIES

PACKAGE = Path(liefit.__file__).parent
LAYERS = ["backend", "io", "imaging", "align", "learn", "sparse", "loading", "cli"]
LEARNING = ["pairs", "families", "solvers", "strengths", "estimator", "linear", "warp", "report"]
MODULES = {
    ".".join(path.relative_to(root.parent).with_suffix("").parts).removesuffix(".__init__"): path
    for root in (PACKAGE, Path(liefit_workflow.__file__).parent)
    for path in root.rglob("*.py")
}
del MODULES["liefit"]  # it loads its exports on first use


def imported(module):
    """Our own modules, of those that it imports anywhere."""
    for node in ast.walk(ast.parse(MODULES[module].read_text())):
        if isinstance(node, ast.ImportFrom) and node.module.startswith("liefit"):
            for name in (f"{node.module}.{alias.name}" for alias in node.names):
                yield name if name in MODULES else node.module


@pytest.mark.parametrize(
    ("package", "layers"), [("liefit", LAYERS), ("liefit.learn", LEARNING)], ids=["all", "learn"]
)
def test_imports_point_only_up_the_table(package, layers):
    def depth(module):
        place = module.removeprefix(f"{package}.").split(".")[0]
        return layers.index(place) if place in layers else len(layers)

    for module in (name for name in MODULES if name.startswith(f"{package}.")):
        for name in imported(module):
            if name.startswith(f"{package}."):
                assert depth(name) <= depth(module), f"{module} imports {name}"


def test_no_imports_run_in_a_circle():
    order = TopologicalSorter({module: set(imported(module)) for module in MODULES}).static_order()
    assert set(order) >= set(MODULES)


@pytest.mark.parametrize("place", ["learn.solvers", "learn.linear", "learn.estimator"])
def test_nothing_below_the_families_names_one(place):
    names = {*FAMILIES, *(family.__name__ for family in FAMILIES.values())}
    for path in (path for name, path in MODULES.items() if name.startswith(f"liefit.{place}")):
        code = ast.unparse(ast.parse(path.read_text()))
        code = re.sub(r'(?s)""".*?"""|checkpoint\.\w+\(\S+', "", code)
        assert not names & set(re.findall(r"\w+", code)), path
