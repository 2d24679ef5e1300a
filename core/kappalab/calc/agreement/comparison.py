"""What changes from one set of verdicts to another, always on the same rows."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from kappalab.calc.agreement.confusion import Confusion
from kappalab.calc.codes import NONE, PENDING, Codes, Mask, decided, only
from kappalab.calc.estimation.draws import draw_raters
from kappalab.calc.estimation.estimates import from_draws, weights_at
from kappalab.calc.estimation.grouping import design_effect, groups_at, on_grouped_rows, wider
from kappalab.calc.estimation.matrices import Floats, Ints, costs_on, kappa_of
from kappalab.domain import PASS_FAIL, Estimate, Scale, Undefined


@dataclass(frozen=True)
class Agreement:
    counts: Confusion
    kappa: Estimate | Undefined  # weighted where the labelled rows are no random sample


@dataclass(frozen=True)
class Comparison:
    before: Agreement
    after: Agreement
    gain: Estimate | Undefined  # in kappa
    fixed: Sequence[int]  # positions; of grades, also those that came nearer
    broken: Sequence[int]
    n_pending: int  # rows left out because one side has not judged them
    n_no_verdict: int  # rows left out because one side gave no verdict
    n_lost: int  # those of them that had one before

    @property
    def n_rows(self) -> int:
        return self.before.counts.n_labeled

    @property
    def drops_rows(self) -> bool:
        """A prompt can look better just by drawing no verdict on the hard rows."""
        return self.n_lost > 0.1 * (self.n_rows + self.n_lost)

    @property
    def is_real_gain(self) -> bool:
        return isinstance(self.gain, Estimate) and self.gain.low > 0 and not self.drops_rows


def kappa_gap(
    one: Codes,
    other: Codes,
    labels: Codes,
    weights: Floats | None = None,
    scale: Scale = PASS_FAIL,
    groups: Ints | None = None,
) -> Estimate | Undefined:
    """The kappa of `one` less that of `other`, on the labelled rows where both have a verdict.

    A paired Bayesian bootstrap: both kappas come from each draw of the table of verdict, verdict
    and label. It assumes that the labelled rows, once weighted, are a random sample, of rows or
    of `groups`.
    """
    rows = np.flatnonzero(decided(one) & decided(other) & decided(labels))
    if not len(rows):
        return Undefined("no labelled row has a verdict from both")
    both = draw_raters([one[rows], other[rows]], labels[rows], weights_at(weights, rows), scale)
    first, second = (kappa_of(cells, costs_on(scale)) for cells in both)
    effect = design_effect(one, labels, groups, scale, less=other)
    return wider(from_draws(first - second, len(rows)), effect, -2, 2)


def _gain(
    before: Codes,
    after: Codes,
    labels: Codes,
    weights: Floats | None,
    copies: Ints | None,
    scale: Scale,
) -> Estimate | Undefined:
    """Copies that agree in both verdicts and label are one piece of evidence, with
    the weight of them all. That leaves the value as it is, and widens the interval."""
    if copies is None or not len(labels):
        return kappa_gap(after, before, labels, weights, scale)
    alike = np.column_stack([copies, before, after, labels])
    _, first, place = np.unique(alike, axis=0, return_index=True, return_inverse=True)
    joined = np.bincount(place, weights_at(weights, np.arange(len(labels)))).astype(float)
    return kappa_gap(after[first], before[first], labels[first], joined, scale)


def change(
    before: Codes,
    after: Codes,
    labels: Codes,
    among: Mask,
    weights: Floats | None = None,
    copies: Ints | None = None,
    scale: Scale = PASS_FAIL,
    groups: Ints | None = None,
) -> Comparison:
    """On the labelled rows `among` these that have a verdict on both sides.

    `copies` numbers the rows that share one verdict. They matter only where no `groups` are named.
    """
    rows = np.flatnonzero(among & decided(labels))
    before, after = before[rows], after[rows]
    labels = only(labels[rows], decided(before) & decided(after))
    weights = None if weights is None else weights[rows]
    groups = groups_at(groups, rows)

    def agreement(verdicts: Codes) -> Agreement:
        kappa = on_grouped_rows(verdicts, labels, weights, groups, scale).kappa
        return Agreement(Confusion.of(verdicts, labels, scale), kappa)

    pending = (before == PENDING) | (after == PENDING)
    was, now = (costs_on(scale)[labels.clip(0), codes.clip(0)] for codes in (before, after))
    return Comparison(
        agreement(before),
        agreement(after),
        _gain(before, after, labels, weights, groups_at(copies, rows), scale)
        if groups is None
        else kappa_gap(after, before, labels, weights, scale, groups),
        fixed=rows[decided(labels) & (now < was)].tolist(),
        broken=rows[decided(labels) & (now > was)].tolist(),
        n_pending=int(np.count_nonzero(pending)),
        n_no_verdict=int(np.count_nonzero(~pending & ~decided(labels))),
        n_lost=int(np.count_nonzero(decided(before) & (after == NONE))),
    )
