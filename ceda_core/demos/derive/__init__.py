"""Scripts that write the shipped tables. Each needs its source package, and nothing else does."""

from importlib.metadata import distribution
from pathlib import Path

import pandas as pd

YES_NO = {0: "No", 1: "Yes"}


def source_file(package: str, path: str) -> str:
    """A data file of an installed package, found without running the package's code."""
    return str(distribution(package).locate_file(f"{package}/{path}"))


def labelled(values: pd.Series, labels: dict) -> pd.Series:
    """Rename values, with levels in the order given. Values without a label become missing."""
    return values.map(labels).astype(pd.CategoricalDtype(list(dict.fromkeys(labels.values()))))


def ship(table: pd.DataFrame, stem: str) -> None:
    """Write the table where the demos look for it."""
    path = Path(__file__).parents[1] / "data" / f"{stem}.parquet"
    table.to_parquet(path, index=False, compression="zstd")
    print(f"Wrote {len(table):,} rows and {table.shape[1]} columns to {path}")
