"""The apostrophe that keeps a spreadsheet from running a cell of a CSV file as a formula.

A cell that has apostrophes there already gets one more, so reading undoes exactly what writing did.
"""

import polars as pl

_FORMULA = r"^'*[=+\-@\t\r]"
_PLAIN_NUMBER = r"^'*[+-]?([0-9]+[.,]?[0-9]*|[.,][0-9]+)([eE][+-]?[0-9]+)?$"


def _is_risky(cells: pl.Series) -> pl.Series:
    return cells.str.contains(_FORMULA) & ~cells.str.contains(_PLAIN_NUMBER)


def defused(cells: pl.Series) -> pl.Series:
    risky = _is_risky(cells).arg_true()
    return cells.clone().scatter(risky, "'" + cells.gather(risky)) if len(risky) else cells


def restored(cells: pl.Series) -> pl.Series:
    if not (has_mark := cells.str.starts_with("'")).any():
        return cells
    marked = has_mark.arg_true()
    marked = marked.filter(_is_risky(cells.gather(marked)))
    return (
        cells.clone().scatter(marked, cells.gather(marked).str.slice(1)) if len(marked) else cells
    )
