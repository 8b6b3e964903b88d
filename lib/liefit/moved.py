"""Where released names live now, for the programs and pickles that use their first paths."""

import sys
from functools import partial
from importlib import import_module
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType
from typing import Any

# A released module, and the modules that hold its names, all under `liefit`.
MOVED = {
    "approximate": ["pairs.approximate"],
    "backend": ["backend.threads"],
    "data.dictionaries": ["evaluate.dictionaries"],
    "data.pixels": ["data.dataset", "data.pictures"],
    "data.reading": ["data.decoding"],
    "data.tables": ["data.metadata"],
    "disentangle": ["fitting.disentangle"],
    "embed": ["model.coordinates"],
    "evaluate.recovery": ["evaluate.rivals"],
    "fitting": ["fitting.span", "fitting.settings"],
    "flow": ["families.flow"],
    "generators": ["model.generators", "model.moving", "model.regression"],
    "items": ["data.items"],
    "loading": [""],
    "model": ["model.fitted", "fitting.axes"],
    "neighbors": ["pairs.neighbors"],
    "pairs": ["pairs.differences"],
    "pca": ["pairs.pca"],
    "pipeline.prepared": ["data.prepared"],
    "planning": ["fitting.planning"],
    "settings": ["fitting.settings", "data.checked", "sparse.settings"],
    "solvers.gpu": ["families.passes.gpu", "families.local.gpu"],
    "solvers.problem": ["families.passes.problem"],
    "solvers.stencil": ["families.local.cpu"],
    "solvers.strengths": ["families.passes.strengths"],
    "space": ["pairs.space"],
    "storage": ["data.storage"],
    "streaming": ["backend.streaming"],
}


def install() -> None:
    sys.meta_path.insert(0, _Finder())


def _module(home: str) -> ModuleType:
    return import_module(f"liefit.{home}".rstrip("."))


def _find(old: str, name: str) -> Any:
    if name == "__all__":
        modules = map(_module, [old, *MOVED[old]])
        return [name for module in modules for name in vars(module) if not name.startswith("_")]
    # The import system asks a package for a submodule's name before it loads that submodule.
    path = getattr(sys.modules.get(f"liefit.{old}"), "__dict__", {}).get("__path__")
    if not name.startswith("__") and not (path and PathFinder.find_spec(name, path)):
        for module in map(_module, MOVED[old]):
            if hasattr(module, name):
                return getattr(module, name)
    raise AttributeError(f"module 'liefit.{old}' has no attribute {name!r}")


class _Finder(MetaPathFinder):
    def find_spec(self, fullname: str, path: Any, target: Any = None) -> ModuleSpec | None:
        old = fullname.removeprefix("liefit.")
        if old == fullname or old not in MOVED:
            return None
        spec = PathFinder.find_spec(fullname, path) or ModuleSpec(fullname, None)
        spec.loader = _Forwarding(old, spec.loader)
        return spec


class _Forwarding(Loader):
    """Runs the module if it still exists, and sends the names that it lacks to their homes."""

    def __init__(self, old: str, present: Loader | None) -> None:
        self.old = old
        self.present = present

    def exec_module(self, module: ModuleType) -> None:
        homes = MOVED[self.old]
        if self.present:
            self.present.exec_module(module)
        elif len(homes) == 1:  # the very module, so that setting one of its constants still acts
            sys.modules[module.__name__] = _module(homes[0])
        vars(module)["__getattr__"] = partial(_find, self.old)
