"""What a run says at its end."""

import csv
from collections.abc import Sequence
from pathlib import Path


def of_figures(results: Path, left_out: Sequence[str]) -> str:
    tables = sorted((results / "tables").glob("*.csv"))
    stand_ins = [path.stem for path in tables if "STAND-IN" in path.read_text("utf-8")]
    lines = [f"The figures are in {results / 'figures'}, and their tables in {results / 'tables'}."]
    if stand_ins:
        lines += [f"Made from STAND-IN data: {', '.join(stand_ins)}."]
        lines += ["For the real data, run the target `download` with a network, then run again."]
    return "\n".join(lines + [f"Left out: {what}." for what in left_out])


def of_own_data(folder: Path, made: Sequence[Path]) -> str:
    lines = ["The results:", *(f"  {path}" for path in made if path.exists())]
    if folder / "score.csv" in made and (folder / "score.csv").exists():
        with open(folder / "score.csv", encoding="utf-8", newline="") as file:
            lines.append(next(csv.DictReader(file))["verdict"])
    return "\n".join(lines)
