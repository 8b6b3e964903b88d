"""What each step's files depend on, so that a step runs again only when that has changed."""

import json
from hashlib import sha256
from pathlib import Path
from typing import Any

import liefit

from liefit_workflow.learning.claims import digest, images_digest
from liefit_workflow.learning.run import Run
from liefit_workflow.records import Record, read_record, record_path

ASSETS = (
    ".cu",
    ".html",
    ".css",
    ".js",
    ".mplstyle",
    ".toml",
)  # files that code names, and that count as part of it
LIBRARY = Path(liefit.__file__).parent
SHOWING = ("cli", "editing", "report")  # no fit reads these packages
AFTER = {"fit": "read", "check": "fit", "measure": "fit"}  # the report comes after all


def settings_of(run: Run, step: str) -> dict[str, Any]:
    """What the step reads, beside earlier steps' files."""
    options = run.options
    reading = options.division()[0]
    file = str(run.metadata_file) if run.metadata_file else None
    if step == "read":  # without the metadata, which no fit sees
        reading |= {"metadata": None, "label_column": None if file else options.label_column}
        return reading | {"content": [images_digest(run.source), digest(options.pairs)]}
    shown = {"names", "colour_by", "colours", "classes", "label_column", "group", "findings"}
    shown |= {"show", "examples", "named_columns"}
    paths = [str(run.home.resolve()), str(run.source)]  # which the page's commands name
    reads: dict[str, Record] = {
        "fit": run.arguments,
        "check": {"seed": options.seed, "group": options.group and [options.group, digest(file)]},
        "measure": {"n_measured": options.n_measured} if run.measures_effects else {},
        "report": options.model_dump(include=shown) | {"content": digest(file), "paths": paths},
    }
    return reads[step]


def outputs_of(run: Run) -> dict[str, list[Path]]:
    """By step, for the steps that the run has."""
    effects = [run.cache / "effects.json"] * run.measures_effects
    outputs = {
        "read": [run.cache / "dataset.npz", run.cache / "images.npy"],
        "fit": [run.work / name for name in ("span.npz", "model.npz", "settings.json")],
        "measure": [run.cache / "embedding.npy", *effects],
        "check": run.halves * run.options.wants_findings,
        "report": run.reported,
    }
    return {step: paths for step, paths in outputs.items() if paths}


def plan(run: Run) -> list[Record]:
    """Each step, with what made its files, what is now asked, and whether it is due."""
    steps: dict[str, Record] = {}
    for step, outputs in outputs_of(run).items():
        earlier = [steps[AFTER[step]]] if step in AFTER else list(steps.values())
        now = {"settings": settings_of(run, step), "code": _code(step)}
        now["inputs"] = sha256(json.dumps([found["now"] for found in earlier]).encode()).hexdigest()
        now = json.loads(json.dumps(now))
        path = record_path(run.home, f"step-{step}")
        record = read_record(path)
        due = record.get("cause") != now or not all(output.exists() for output in outputs)
        steps[step] = {"rule": step, "wildcards": {}, "record": path, "now": now, "pending": due}
        steps[step] |= {"then": record.get("cause"), "seconds": record.get("seconds")}
    return list(steps.values())


def _code(step: str) -> str:
    files = sorted(file for file in LIBRARY.rglob("*") if file.suffix in (".py", *ASSETS))
    if step in ("read", "fit"):
        files = [file for file in files if file.relative_to(LIBRARY).parts[0] not in SHOWING]
    files += sorted(Path(__file__).parent.glob("*.py"))
    return sha256(b"".join(file.read_bytes() for file in files)).hexdigest()[:16]
