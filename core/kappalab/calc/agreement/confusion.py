"""The confusion matrix, and every figure that follows from its counts."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from kappalab.calc.codes import FAIL, PASS, Codes, Mask
from kappalab.calc.estimation.draws import draw_matrices
from kappalab.calc.estimation.estimates import ALL_ALIKE, NO_LABELS
from kappalab.calc.estimation.grouping import design_effect, wider
from kappalab.calc.estimation.matrices import (
    Floats,
    Ints,
    costs_on,
    count_cells,
    gaps_on,
    kappa_of,
    mean_gap_of,
    pass_fail_cells,
    ratio,
)
from kappalab.domain import PASS_FAIL, Estimate, Scale, Undefined

Counts = tuple[tuple[int, ...], ...]


class Cell(NamedTuple):
    """Of a matrix, by two codes."""

    label: int
    verdict: int

    def title(self, scale: Scale) -> str:
        label, verdict = scale.values[self.label], scale.values[self.verdict]
        if scale.is_pass_fail:
            return f"{'true' if label == verdict else 'false'} {verdict}"
        return f"labelled {label}, judged {verdict}"

    def holds(self, verdicts: Codes, labels: Codes) -> Mask:
        mask: Mask = (verdicts == self.verdict) & (labels == self.label)
        return mask


TRUE_PASS, FALSE_PASS = Cell(PASS, PASS), Cell(FAIL, PASS)
FALSE_FAIL, TRUE_FAIL = Cell(PASS, FAIL), Cell(FAIL, FAIL)


def number(value: Floats | float) -> float | None:
    return None if np.isnan(value) else float(value)


def _share(part: float | None, rest: float | None) -> float | None:
    return None if part is None or rest is None or not part + rest else part / (part + rest)


def counts_of(verdicts: Codes, labels: Codes, scale: Scale) -> Counts:
    return tuple(map(tuple, count_cells(verdicts, labels, scale).astype(int).tolist()))


@dataclass(frozen=True)
class Confusion:
    """Counts over the rows that have both a verdict and a label.

    Figures that speak of pass and fail are None on a scale without them, and those of grades on a
    scale without an order. Pass is the positive class.
    """

    confusion: Counts  # a line for each label, and in it a count for each verdict
    scale: Scale
    effect: float = field(default=1, kw_only=True, repr=False)  # of the rows' groups, on kappa

    @classmethod
    def of(
        cls, verdicts: Codes, labels: Codes, scale: Scale = PASS_FAIL, groups: Ints | None = None
    ) -> Self:
        effect = design_effect(verdicts, labels, groups, scale)
        return cls(counts_of(verdicts, labels, scale), scale, effect=effect)

    @cached_property
    def cells(self) -> Floats:
        return np.array(self.confusion, float)

    def count(self, cell: Cell) -> int:
        return self.confusion[cell.label][cell.verdict]

    @property
    def n_labeled(self) -> int:
        return int(self.cells.sum())

    @property
    def n_wrong(self) -> int:
        return self.n_labeled - int(self.cells.trace())

    @property
    def agreement(self) -> float | None:
        return _share(self.n_labeled - self.n_wrong, self.n_wrong)

    @property
    def kappa(self) -> float | None:
        """Cohen's, with quadratic weights on a graded scale. None where guessing cannot err."""
        return number(kappa_of(self.cells, costs_on(self.scale)))

    @cached_property
    def kappa_estimate(self) -> Estimate | Undefined:
        """Kappa with a 95 % interval: its spread over `draw_matrices`.

        It assumes that the labelled rows, or their groups, were drawn at random.
        """
        if self.n_labeled == 0:
            return NO_LABELS
        if (value := self.kappa) is None:
            return ALL_ALIKE
        draws = kappa_of(draw_matrices(self.cells[None], self.scale), costs_on(self.scale))
        low, high = np.nanquantile(draws, [0.025, 0.975])
        found = Estimate(value, min(float(low), value), max(float(high), value), self.n_labeled)
        return wider(found, self.effect, -1, 1)

    @property
    def kappa_interval(self) -> tuple[float, float] | None:
        estimate = self.kappa_estimate
        return (estimate.low, estimate.high) if isinstance(estimate, Estimate) else None

    def _quarter(self, place: int) -> int | None:
        return (
            None if self.scale.cut is None else int(pass_fail_cells(self.cells, self.scale)[place])
        )

    @property
    def true_pass(self) -> int | None:
        return self._quarter(0)

    @property
    def false_pass(self) -> int | None:
        return self._quarter(1)

    @property
    def false_fail(self) -> int | None:
        return self._quarter(2)

    @property
    def true_fail(self) -> int | None:
        return self._quarter(3)

    @property
    def false_pass_rate(self) -> float | None:
        return _share(self.false_pass, self.true_fail)

    @property
    def false_fail_rate(self) -> float | None:
        return _share(self.false_fail, self.true_pass)

    @property
    def true_positive_rate(self) -> float | None:
        return _share(self.true_pass, self.false_fail)

    @property
    def true_negative_rate(self) -> float | None:
        return _share(self.true_fail, self.false_pass)

    @property
    def precision(self) -> float | None:
        return _share(self.true_pass, self.false_pass)

    @property
    def f1(self) -> float | None:
        tp, fp, ff, _ = pass_fail_cells(self.cells, self.scale)
        return number(ratio(2 * tp, 2 * tp + fp + ff))

    def _if_graded(self, figure: Floats) -> float | None:
        return number(figure) if self.scale.is_graded else None

    @property
    def kappa_unweighted(self) -> float | None:
        return self._if_graded(kappa_of(self.cells, costs_on(self.scale).clip(max=1)))

    @property
    def within_one(self) -> float | None:
        near = self.cells[np.abs(gaps_on(self.scale)) <= 1]
        return self._if_graded(ratio(near.sum(), self.cells.sum()))

    @property
    def mean_gap(self) -> float | None:
        """Verdict less label, in steps of the scale."""
        return self._if_graded(mean_gap_of(self.cells, self.scale))

    @property
    def spearman(self) -> float | None:
        """The correlation of the ranks, where equal grades share the mean of theirs."""
        labels, verdicts = self.cells.sum(axis=1), self.cells.sum(axis=0)
        x, y = (n.cumsum() - n / 2 - n.sum() / 2 for n in (labels, verdicts))
        return self._if_graded(
            ratio(x @ self.cells @ y, np.sqrt(labels @ x**2 * (verdicts @ y**2)))
        )


def reading(kappa: float) -> str:
    if kappa > 0.8:
        return "strong"
    if kappa >= 0.6:
        return "substantial"
    return "moderate" if kappa >= 0.4 else "weak"
