"""Which transformations a figure shows, by their measured effects."""

from collections.abc import Sequence

import pandas as pd
from liefit.learn.report.effects import described
from liefit.learn.report.plots import titles_of


def clearest(table: pd.DataFrame, measures: Sequence[str]) -> pd.DataFrame:
    """Return for each measure the row of a transformation of its own that moves it most clearly."""
    ranked = table.assign(merit=table.effect.abs() * table.consistency**8 * table.purity**0.5)
    ranked = ranked.sort_values("merit", ascending=False)
    rows: list[pd.Series] = []
    for measure in measures:
        taken = ranked.transformation.isin([row.transformation for row in rows])
        free = ranked[(ranked.measure == measure) & ~taken]
        rows += [row for _, row in free.head(1).iterrows()]
    return pd.DataFrame(rows, columns=table.columns).set_index("transformation")


def effect_titles(table: pd.DataFrame, names: pd.DataFrame) -> list[str]:
    measures, notes = described(table, names)
    measures = [name if k in names.index else "mixed" for k, name in enumerate(measures)]
    return titles_of(measures, None, notes)
