"""Kappa as the labels came in."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from kappalab.calc.codes import Codes, decided
from kappalab.calc.estimation.estimates import weights_at
from kappalab.calc.estimation.grouping import groups_at, on_grouped_rows
from kappalab.calc.estimation.matrices import Floats, Ints
from kappalab.domain import PASS_FAIL, Estimate, Scale

MOST_POINTS = 30
_FIRST = 5


@dataclass(frozen=True)
class TrendPoint:
    n_labels: int
    kappa: Estimate


def trend(
    verdicts: Codes,
    labels: Codes,
    positions: Sequence[int] | Ints,
    weights: Floats | None = None,
    scale: Scale = PASS_FAIL,
    groups: Ints | None = None,
) -> list[TrendPoint]:
    """Kappa on the first so many labels, where it is defined. `positions` is the labelling order.

    Each interval is that of `on_grouped_rows`, and holds for its own point, not for the whole
    curve. Weights assume that the queue was the same throughout.
    """
    rows = np.asarray(positions, np.intp)
    rows = rows[decided(labels[rows])]
    verdicts, labels, weights = verdicts[rows], labels[rows], weights_at(weights, rows)
    sizes = np.linspace(min(_FIRST, len(rows)), len(rows), MOST_POINTS).round().astype(int)
    points = []
    for size in np.unique(sizes).tolist():
        so_far = verdicts[:size], labels[:size], weights[:size], groups_at(groups, rows[:size])
        kappa = on_grouped_rows(*so_far, scale).kappa
        if isinstance(kappa, Estimate):
            points.append(TrendPoint(size, kappa))
    return points
