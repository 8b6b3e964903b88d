"""A hash of what a script does, so that editing the library reruns the jobs that it affects."""

import ast
import hashlib
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

import liefit
from liefit.io.storage import write_text

from liefit_workflow.learning.causes import ASSETS

LIBRARY = Path(liefit.__file__).parents[1]
WORKFLOW = Path(__file__).parents[1]
LOOSE = ""  # stands for the statements of a module that define no name


@dataclass
class Definition:
    code: str = ""
    uses: set[str] = field(default_factory=set)  # dotted names


@cache
def fingerprint(script: Path, *names: str) -> str:
    """Covers the script and each function, class and constant of our packages that it reaches.

    `names` are what it imports at run time. Comments, docstrings and the annotations of functions
    do not count.
    """
    pending = list(_definitions(script, "script").values())
    pending += [found for name in names for found in _resolve(name)]
    reached = {}
    while pending:
        definition = pending.pop()
        if id(definition) not in reached:
            reached[id(definition)] = definition.code
            pending += [found for name in definition.uses for found in _resolve(name)]
    return hashlib.sha256("".join(sorted(reached.values())).encode()).hexdigest()[:16]


@cache
def remembered(folder: Path, script: Path, *names: str) -> str:
    """`fingerprint`, kept in `folder` for as long as no file changes. Parsing takes seconds."""
    key = hashlib.sha256(_all_sources() + script.read_bytes() + repr(names).encode()).hexdigest()
    if not (path := folder / key[:32]).exists():
        write_text(path, fingerprint(script, *names))
    return path.read_text("ascii")


@cache
def _all_sources() -> bytes:
    files = sorted(file for _, file in _files() if file.suffix in (".py", *ASSETS))
    return hashlib.sha256(b"".join(bytes(file) + file.read_bytes() for file in files)).digest()


def _files() -> Iterator[tuple[str, Path]]:
    """Those of both packages, each with its dotted name."""
    for package in (LIBRARY / "liefit", WORKFLOW / "liefit_workflow"):
        for file in package.rglob("*"):
            yield ".".join(file.relative_to(package.parent).with_suffix("").parts), file


@cache
def _resolve(dotted: str) -> list[Definition]:
    """What a name means, and the loose statements of its module. A bare module means all of it."""
    parts = dotted.split(".")
    for length in range(len(parts), 0, -1):
        module = ".".join(parts[:length])
        if path := _modules().get(module):
            known = _definitions(path, module)
            names = [parts[length], LOOSE] if length < len(parts) else known
            return [known[name] for name in names if name in known]
    return []


@cache
def _definitions(path: Path, module: str) -> dict[str, Definition]:
    tree = _essence(ast.parse(path.read_text(encoding="utf-8")))
    imported = dict(_imports(tree))
    found: dict[str, Definition] = defaultdict(Definition)
    for alias, origin in imported.items():
        if module != "script" and origin.startswith("liefit"):  # others may take it from here
            found[alias].uses.add(origin)
    for statement in tree.body:
        if isinstance(statement, ast.Import | ast.ImportFrom):
            continue
        code = ast.dump(statement)
        uses = set()
        for head, dot, rest in (name.partition(".") for name in _names(statement)):
            uses.add(imported.get(head, f"{module}.{head}") + dot + rest)
            code += imported.get(head, "")
        for node in ast.walk(statement):
            if isinstance(node, ast.Constant) and str(node.value).endswith(ASSETS):
                named = (file for file in path.parent.iterdir() if file.name == node.value)
                code += "".join(file.read_text(encoding="utf-8") for file in named)
        for name in _defined(statement):
            found[name].code += code
            found[name].uses |= uses
    return dict(found)


def _essence(tree: ast.Module) -> ast.Module:
    for node in ast.walk(tree):
        if isinstance(body := getattr(node, "body", None), list):
            body[:] = [statement for statement in body if not _is_docstring(statement)]
        if isinstance(node, ast.FunctionDef):
            node.returns = None
        elif isinstance(node, ast.arg):
            node.annotation = None
    return tree


def _is_docstring(statement: ast.AST) -> bool:
    return isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)


def _imports(tree: ast.Module) -> Iterator[tuple[str, str]]:
    """Each local name, and the dotted name that it stands for."""
    for node in ast.walk(tree):
        if isinstance(node, ast.ImportFrom):
            yield from ((a.asname or a.name, f"{node.module}.{a.name}") for a in node.names)
        elif isinstance(node, ast.Import):
            for alias in node.names:
                top = alias.name.partition(".")[0]
                yield (alias.asname, alias.name) if alias.asname else (top, top)


def _names(node: ast.AST) -> Iterator[str]:
    """The names that `node` reads, each with the attributes taken of it."""
    base = node
    while isinstance(base, ast.Attribute):
        base = base.value
    if isinstance(base, ast.Name):
        yield ast.unparse(node)
    else:
        for child in ast.iter_child_nodes(base):
            yield from _names(child)


def _defined(statement: ast.stmt) -> list[str]:
    if isinstance(statement, ast.FunctionDef | ast.ClassDef):
        return [statement.name]
    if isinstance(statement, ast.Assign):
        return [name.partition(".")[0] for target in statement.targets for name in _names(target)]
    if isinstance(statement, ast.AnnAssign | ast.AugAssign):
        return [name.partition(".")[0] for name in _names(statement.target)]
    return [LOOSE]


@cache
def _modules() -> dict[str, Path]:
    """By listing, because a case-blind file system would take the class Dense for dense.py."""
    return {name.removesuffix(".__init__"): file for name, file in _files() if file.suffix == ".py"}
