"""Released names that have since moved, for the programs and pickles that use them."""

import sys
import tomllib
from collections.abc import Callable
from functools import partial
from importlib import import_module
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec, PathFinder
from operator import attrgetter
from pathlib import Path
from types import ModuleType
from typing import Any, TypeVar

_TABLE = tomllib.loads(Path(__file__).with_name("moved.toml").read_text("utf-8"))
MOVED: dict[str, list[str]] = _TABLE["modules"]
RENAMED: dict[str, str] = _TABLE["names"]
Class = TypeVar("Class", bound=type)


def install() -> None:
    sys.meta_path.insert(0, _Finder())


def renamed_attributes(**names: str) -> Callable[[Class], Class]:
    """A class's attributes also go by their released names, which its old pickles hold."""

    def restore(instance: Any, state: dict[str, Any]) -> None:
        vars(instance).update({names.get(key, key): value for key, value in state.items()})

    def decorate(kind: Any) -> Any:
        for old, new in names.items():
            method = getattr(kind, new, None)
            setattr(kind, old, method if callable(method) else property(attrgetter(new)))
        if not hasattr(kind, "__setstate__"):
            kind.__setstate__ = restore
        return kind

    return decorate


def _find(old: str, name: str) -> Any:
    if name == "__all__":
        modules = map(import_module, [f"liefit.{old}", *MOVED[old]])
        return [name for module in modules for name in vars(module) if not name.startswith("_")]
    if f"{old}.{name}" in MOVED:
        return import_module(f"liefit.{old}.{name}")
    # The import system asks a package for a submodule's name before it loads that submodule.
    path = getattr(sys.modules.get(f"liefit.{old}"), "__dict__", {}).get("__path__")
    if not name.startswith("__") and not (path and PathFinder.find_spec(name, path)):
        head, _, rest = RENAMED.get(f"{old}.{name}", name).partition(".")
        for module in map(import_module, MOVED[old]):
            if head in vars(module):
                return attrgetter(rest)(vars(module)[head]) if rest else vars(module)[head]
    raise AttributeError(f"module 'liefit.{old}' has no attribute {name!r}")


class _Finder(MetaPathFinder):
    def find_spec(self, fullname: str, path: Any, target: Any = None) -> ModuleSpec | None:
        old = fullname.removeprefix("liefit.")
        if old == fullname or old not in MOVED:
            return None
        spec = PathFinder.find_spec(fullname, path)
        spec = spec or ModuleSpec(fullname, None, is_package=not MOVED[old])
        spec.loader = _Forwarding(old, spec.loader)
        return spec


class _Forwarding(Loader):
    """Runs the module if it still exists, and sends the names that it lacks to their homes."""

    def __init__(self, old: str, present: Loader | None) -> None:
        self.old = old
        self.present = present

    def exec_module(self, module: ModuleType) -> None:
        if self.present:
            self.present.exec_module(module)
        elif MOVED[self.old]:  # its first home itself, so that setting a constant there still acts
            sys.modules[module.__name__] = module = import_module(MOVED[self.old][0])
        earlier = vars(module).get("__getattr__")
        vars(module)["__getattr__"] = partial(_first_found, earlier, partial(_find, self.old))


def _first_found(
    earlier: Callable[[str], Any] | None, find: Callable[[str], Any], name: str
) -> Any:
    """One module may be the first home of several."""
    try:
        return find(name)
    except AttributeError:
        if earlier:
            return earlier(name)
        raise
