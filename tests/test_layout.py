"""The direction of imports, as docs/code.md gives it."""

import ast
import re
from pathlib import Path

import liefit
import pytest
from liefit.families import FAMILIES
from liefit.moved import MOVED

PACKAGE = Path(liefit.__file__).parent
LAYERS = [
    "moved", "backend", "data", "pairs", "families", "solvers", "model", "fitting",
    "sparse warp", "learner", "__init__", "baselines", "evaluate", "plots", "pipeline", "cli",
]  # fmt: skip
DEPTH = {place: depth for depth, layer in enumerate(LAYERS) for place in layer.split()}
FILES = [path.relative_to(PACKAGE) for path in sorted(PACKAGE.rglob("*.py"))]


def imported(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.ImportFrom):
            assert node.level == 0, "imports are absolute"
            yield from (f"{node.module}.{alias.name}" for alias in node.names)
        elif isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)


def test_imports_point_only_up_the_table():
    for file in set(FILES) - {Path("__init__.py")}:  # it loads its exports on first use
        own = file.parts[0].removesuffix(".py")
        for name in imported(PACKAGE / file):
            if name.startswith("liefit."):
                place = name.split(".")[1]
                assert place not in MOVED or place in DEPTH, f"{file} uses a first path: {name}"
                place = place if place in DEPTH else "__init__"
                assert place == own or DEPTH[place] < DEPTH[own], f"{file} imports {name}"


@pytest.mark.parametrize("place", ["solvers", "model", "fitting", "learner.py"])
def test_nothing_below_the_families_names_one(place):
    names = {*FAMILIES, *(family.__name__ for family in FAMILIES.values())}
    for file in (file for file in FILES if file.parts[0] == place):
        code = ast.unparse(ast.parse((PACKAGE / file).read_text()))
        code = re.sub(r'(?s)""".*?"""|checkpoint\.\w+\(\S+', "", code)
        assert not names & set(re.findall(r"\w+", code)), file
