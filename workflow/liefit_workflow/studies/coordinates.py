"""What an embedding's coordinates follow: the measures, or the label."""

import numpy as np
import pandas as pd


def describe(coordinates: np.ndarray, measures: pd.DataFrame, labels: np.ndarray) -> pd.DataFrame:
    """Return each coordinate's rank correlations, and the share of it that labels explain."""
    frame = pd.DataFrame(coordinates)
    table = {name: frame.corrwith(values, method="spearman") for name, values in measures.items()}
    table["identity"] = frame.groupby(labels).transform("mean").var() / frame.var()
    return pd.DataFrame(table).rename_axis("coordinate").reset_index()


def best_coordinates(table: pd.DataFrame, measures: list[str]) -> pd.DataFrame:
    """Return for each measure the row of the best coordinate for it that is not yet taken."""
    rows: list[int] = []
    for measure in measures:
        free = table.drop(rows) if len(table) > len(rows) else table
        rows.append(free[measure].abs().fillna(0).idxmax())
    return table.loc[rows].set_axis(measures)
