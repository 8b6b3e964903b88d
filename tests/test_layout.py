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
WORKFLOW = Path(__file__).parents[1] / "workflow"
LAYERS = ["backend", "io", "imaging", "align", "learn", "sparse", "loading", "cli"]
LEARNING = ["pairs", "families", "solvers", "strengths", "estimator", "linear", "warp", "report"]
MODULES = {
    ".".join(path.relative_to(root.parent).with_suffix("").parts).removesuffix(".__init__"): path
    for root in (PACKAGE, Path(liefit_workflow.__file__).parent)
    for path in root.rglob("*.py")
}
del MODULES["liefit"]  # it loads its exports on first use


def imported(module):
    return imports_of(MODULES[module])


def imports_of(path):
    """Yield our own modules, of those that a file imports anywhere."""
    for node in ast.walk(ast.parse(path.read_text())):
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


def test_the_library_imports_nothing_of_the_workflow():
    for path in PACKAGE.rglob("*.py"):
        assert not re.search(r"liefit_workflow|(import|from) snakemake", path.read_text()), path


def test_no_job_imports_code_whose_change_would_not_run_it_again():
    """The folders are those of workflow/rules/reruns.smk."""
    left_out = {"ALIGNING": ()}
    left_out["DRAWING"] = ("liefit.align", "liefit.cli")
    left_out["STUDYING"] = (*left_out["DRAWING"], "liefit_workflow.plots")
    left_out["FITTING"] = (*left_out["STUDYING"], "liefit.sparse")
    left_out["FITTING"] += ("liefit_workflow.baselines", "liefit_workflow.studies")
    rules = "".join(path.read_text() for path in WORKFLOW.glob("rules/*.smk"))
    tasks = re.findall(r'(?s)task=task\(\s*"(\w+)"(.*?)\n    \w+:', rules)
    assert len(tasks) > 30
    for script, arguments in tasks:
        code = next((name for name in left_out if name in arguments), "DRAWING")
        other = re.search(r'script="(\w+)"', arguments)
        pending = list(imports_of(WORKFLOW / f"scripts/{other[1] if other else script}.py"))
        while pending:
            module = pending.pop()
            assert not module.startswith(left_out[code]), f"{script} reaches {module}"
            if module.startswith("liefit_workflow"):
                pending += imported(module)
