"""The direction of imports, as docs/code.md gives it."""

import ast
import re
from graphlib import TopologicalSorter
from pathlib import Path

import liefit
import liefit_workflow
import pytest
from liefit.families import FAMILIES

PACKAGE = Path(liefit.__file__).parent
LAYERS = (
    "moved, backend, data, imaging pairs, families, solvers, model, fitting, align, "
    "sparse warp learner, loading, __init__, report, editing, cli"
)
DEPTH = {place: depth for depth, layer in enumerate(LAYERS.split(",")) for place in layer.split()}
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


def test_imports_point_only_up_the_table():
    for module in (name for name in MODULES if name.startswith("liefit.")):
        here = module.split(".")[1]
        for name in imported(module):
            assert name in MODULES or name == "liefit", f"{module} uses a first path: {name}"
            if name.startswith("liefit_workflow"):
                assert here == "cli", f"{module} imports {name}"
            else:
                place = [*name.split("."), "__init__"][1]
                assert place == here or DEPTH[place] < DEPTH[here], f"{module} imports {name}"


def test_no_imports_run_in_a_circle():
    order = TopologicalSorter({module: set(imported(module)) for module in MODULES}).static_order()
    assert set(order) >= set(MODULES)


@pytest.mark.parametrize("place", ["solvers", "model", "fitting", "learner"])
def test_nothing_below_the_families_names_one(place):
    names = {*FAMILIES, *(family.__name__ for family in FAMILIES.values())}
    for path in (path for name, path in MODULES.items() if name.startswith(f"liefit.{place}")):
        code = ast.unparse(ast.parse(path.read_text()))
        code = re.sub(r'(?s)""".*?"""|checkpoint\.\w+\(\S+', "", code)
        assert not names & set(re.findall(r"\w+", code)), path
