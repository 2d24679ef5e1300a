"""Whole-table intervals where rows share a group.

They are about the rows at hand. So labels that lie evenly over the groups lose nothing, and labels
on whole groups say as little of the other groups as they would of later rows.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from kappalab.calc.codes import Codes, Mask, decided
from kappalab.calc.estimation.estimates import Estimates
from kappalab.calc.estimation.grouping import design_effects, effect_of, most_effect, widened, wider
from kappalab.calc.estimation.matrices import Ints
from kappalab.calc.estimation.patterns import is_complete
from kappalab.calc.estimation.whole_table import WholeTable
from kappalab.domain import Estimate, Scale, Undefined


def most_on_table(labels: Codes, groups: Ints) -> float:
    """The `most_effect` on the labelled rows' mean less the table's."""
    is_labelled = decided(labels)
    return most_effect(groups, is_labelled - is_labelled.mean())


def grouped(
    table: WholeTable,
    verdicts_of: Callable[[str | None], Codes],
    labels: Codes,
    groups: Ints | None,
    scale: Scale,
) -> WholeTable:
    """`verdicts_of` gives a judge's, or with None the panel's. The draws stay as they are."""
    if groups is None or not len(rows := np.flatnonzero(decided(labels))):
        return table
    most, said, own = most_on_table(labels, groups), labels[rows], groups[rows]
    panel = verdicts_of(None)
    kinds = np.unique(panel[rows] * is_complete(panel), return_inverse=True)[1]

    def figures(judge: str | None) -> Estimates:
        effects = design_effects(verdicts_of(judge)[rows], said, own, scale, most)
        return widened(table.of(judge), effects)

    def share(found: Estimate | Undefined, hits: Mask) -> Estimate | Undefined:
        """Only what the panel's verdicts leave unexplained is in doubt."""
        expected = (np.bincount(kinds, hits) / np.bincount(kinds))[kinds]
        return wider(found, effect_of(hits - expected, own, most), 0, 1)

    shares = {v: share(found, said == scale.values.index(v)) for v, found in table.shares.items()}
    return replace(
        table,
        panel=figures(None),
        judges={name: figures(name) for name in table.judges},
        pass_rate=share(table.pass_rate, said >= (scale.cut or 0)),
        shares={value: found for value, found in shares.items() if isinstance(found, Estimate)},
    )
