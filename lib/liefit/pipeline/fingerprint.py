"""A hash of what a script does, so that editing the library reruns the jobs that it affects."""

import ast
import hashlib
from functools import cache
from pathlib import Path

LIBRARY = Path(__file__).parents[2]


@cache
def fingerprint(script: Path) -> str:
    """Covers the script and the library modules that it reaches, without comments or docstrings."""
    reached = set()
    pending = [script]
    while pending:
        if (path := pending.pop()) not in reached:
            reached.add(path)
            pending += _summary(path)[1]
    code = "".join(sorted(_summary(path)[0] for path in reached))
    return hashlib.sha256(code.encode()).hexdigest()[:16]


@cache
def _summary(path: Path) -> tuple[str, list[Path]]:
    """A file's code, and the library's files that it imports or names."""
    text = path.read_text(encoding="utf-8")
    if path.suffix != ".py":
        return text, []
    tree = ast.parse(text)
    reached = []
    for node in ast.walk(tree):
        if isinstance(body := getattr(node, "body", None), list):
            body[:] = [statement for statement in body if not _is_docstring(statement)]
        if isinstance(node, ast.Import):
            reached += [_module_file(alias.name) for alias in node.names]
        elif isinstance(node, ast.ImportFrom) and node.module:
            names = (f"{node.module}.{alias.name}" for alias in node.names)
            reached += [_module_file(name) or _module_file(node.module) for name in names]
        elif isinstance(node, ast.Constant) and str(node.value).endswith((".cu", ".html")):
            reached += [file for file in path.parent.iterdir() if file.name == node.value]
    return ast.dump(tree), [file for file in reached if file]


def _is_docstring(statement: ast.AST) -> bool:
    return isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)


def _module_file(name: str) -> Path | None:
    if name.split(".")[0] != "liefit":
        return None
    stem = LIBRARY.joinpath(*name.split("."))
    # By listing, because a case-blind file system would take the class Dense for dense.py.
    candidates = (stem.with_suffix(".py"), stem / "__init__.py")
    return next((file for file in candidates if file in _library_files()), None)


@cache
def _library_files() -> frozenset[Path]:
    return frozenset((LIBRARY / "liefit").rglob("*.py"))
