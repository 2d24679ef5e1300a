"""Which way a judge errs on grades, classes and pairs."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from kappalab.calc.agreement.confusion import Cell
from kappalab.calc.codes import SIDE_A, SIDE_B, TIE, Codes, Mask, decided
from kappalab.calc.estimation.draws import DRAWS, draw_raters, draw_weighted
from kappalab.calc.estimation.estimates import (
    NO_LABELS,
    from_draws,
    interval_of,
    json_of,
    value_of,
    weights_at,
)
from kappalab.calc.estimation.grouping import effect_of, groups_at, wider
from kappalab.calc.estimation.matrices import Floats, Ints, mean_gap_of, ratio
from kappalab.domain import Estimate, Scale, Undefined

_ONE_ORDER = Undefined("no row has a verdict in both orders")
_NO_SIDE = Undefined("no side was chosen on a row whose sides differ in length")
_NO_VERDICT, _NO_LABEL = Undefined("no verdict is of it"), Undefined("no label is of it")
_CLEAR_LEAN = 0.1  # from an even share; a smaller lean is seldom why a judge disagrees


def mean_gap(
    verdicts: Codes, labels: Codes, weights: Floats | None, groups: Ints | None, scale: Scale
) -> Estimate | Undefined:
    """Verdict less label, in grades. It assumes that the weighted rows are a random sample."""
    if not len(rows := np.flatnonzero(decided(verdicts) & decided(labels))):
        return NO_LABELS
    [cells] = draw_raters([verdicts[rows]], labels[rows], weights_at(weights, rows), scale)
    found = from_draws(mean_gap_of(cells, scale), len(rows), NO_LABELS)
    effect = effect_of(verdicts[rows].astype(float) - labels[rows], groups_at(groups, rows))
    return wider(found, effect, 1 - scale.size, scale.size - 1)


@dataclass(frozen=True)
class ClassFigures:
    value: str
    n_labels: int
    n_verdicts: int  # on labelled rows
    precision: Estimate | Undefined
    recall: Estimate | Undefined

    def to_dict(self) -> dict[str, Any]:
        counts = {"n_labels": self.n_labels, "n_verdicts": self.n_verdicts}
        return counts | {"precision": json_of(self.precision), "recall": json_of(self.recall)}


def share(
    hits: Mask,
    among: Mask,
    weights: Floats | None,
    otherwise: Undefined,
    groups: Ints | None = None,
) -> Estimate | Undefined:
    if not len(rows := np.flatnonzero(among)):
        return otherwise
    [is_hit], amounts = draw_weighted(
        [hits[rows].astype(np.int8)], [2], weights_at(weights, rows), DRAWS
    )
    found = from_draws(amounts @ is_hit / amounts.sum(axis=1), len(rows), otherwise)
    return wider(found, effect_of(hits[rows].astype(float), groups_at(groups, rows)), 0, 1)


def by_class(
    verdicts: Codes, labels: Codes, weights: Floats | None, groups: Ints | None, scale: Scale
) -> list[ClassFigures]:
    """Each share has a prior of its own, one row right and one wrong."""
    rows = np.flatnonzero(decided(verdicts) & decided(labels))
    verdicts, labels, weights = verdicts[rows], labels[rows], weights_at(weights, rows)
    groups = groups_at(groups, rows)
    return [
        ClassFigures(
            value,
            int(np.count_nonzero(labels == code)),
            int(np.count_nonzero(verdicts == code)),
            share(labels == code, verdicts == code, weights, _NO_VERDICT, groups),
            share(verdicts == code, labels == code, weights, _NO_LABEL, groups),
        )
        for code, value in enumerate(scale.values)
    ]


def most_confused(cells: Floats) -> list[Cell]:
    """Each two values that were ever taken for each other, the most often first, as the cell of the
    commoner direction."""
    both = np.triu(cells + cells.T, 1)
    pairs = sorted(np.argwhere(both).tolist(), key=lambda pair: -both[pair[0], pair[1]])
    return [Cell(a, b) if cells[a, b] >= cells[b, a] else Cell(b, a) for a, b in pairs]


@dataclass(frozen=True)
class Bias:
    """What sways a judge of pairs, other than which side is better."""

    n_both_orders: int
    consistency: Estimate | Undefined  # the share of those rows with one verdict in both orders
    first_position_rate: (
        Estimate | Undefined
    )  # the share of their verdicts for the side shown first
    first_position_lead: Estimate | Undefined  # that, less the share for the side shown second
    longer_rate: Estimate | Undefined  # of its verdicts for a side, the share for the longer
    labels_longer_rate: Estimate | Undefined
    longer_lead: Estimate | Undefined  # the first of those less the second, on the labelled rows

    @property
    def goes_by_position(self) -> bool:
        return _is_clear(self.first_position_lead, 2 * _CLEAR_LEAN)

    @property
    def goes_by_length(self) -> bool:
        return _is_clear(self.longer_lead, _CLEAR_LEAN)

    def to_dict(self) -> dict[str, Any]:
        figures = {name: found for name, found in vars(self).items() if name != "n_both_orders"}
        return {
            "n_both_orders": self.n_both_orders,
            **{name: value_of(found) for name, found in figures.items()},
            "intervals": {name: interval_of(found) for name, found in figures.items()},
        }


def _is_clear(lead: Estimate | Undefined, least: float) -> bool:
    return (
        isinstance(lead, Estimate) and abs(lead.value) >= least and not lead.low <= 0 <= lead.high
    )


def _of_orders(one: Codes | Ints, other: Codes | Ints) -> Floats:
    """For each row: whether it is consistent, its share for the first position, and that lead."""
    shown_first = np.mean([one == SIDE_A, other == SIDE_B], axis=0)
    shown_second = np.mean([one == SIDE_B, other == SIDE_A], axis=0)
    return np.array([one == other, shown_first, shown_first - shown_second])


def _by_order(first: Codes, swapped: Codes, groups: Ints | None) -> list[Estimate | Undefined]:
    rows = np.flatnonzero(decided(first) & decided(swapped))
    if not len(rows):
        return [_ONE_ORDER] * 3
    first, swapped, groups = first[rows], swapped[rows], groups_at(groups, rows)
    kinds, amounts = draw_weighted([first, swapped], [3, 3], np.ones(len(rows)), DRAWS)
    shares = amounts / amounts.sum(axis=1, keepdims=True)
    found = (from_draws((shares @ f).round(12), len(rows), _ONE_ORDER) for f in _of_orders(*kinds))
    each = zip(found, _of_orders(first, swapped), (0, 0, -1), strict=True)
    return [wider(figure, effect_of(by_row, groups), least, 1) for figure, by_row, least in each]


def _for_longer(codes: Codes, longer: Codes) -> Codes:
    """With the longer side as A. A row whose sides are equally long counts as a tie."""
    turned = np.select([(codes == TIE) | (longer == TIE), codes == longer], [TIE, SIDE_A], SIDE_B)
    return np.where(decided(codes), turned, codes).astype(np.int8)


def _on_longer_rate(codes: Codes) -> Floats:
    """Each row's influence."""
    is_side, is_longer = codes != TIE, codes == SIDE_A
    n_sides = max(np.count_nonzero(is_side), 1)
    influence: Floats = (is_longer - is_side * is_longer.sum() / n_sides) * len(codes) / n_sides
    return influence


def _longer_lead(
    verdicts: Codes, labels: Codes, weights: Floats | None, groups: Ints | None
) -> Estimate | Undefined:
    rows = np.flatnonzero(decided(verdicts) & decided(labels))
    if not len(rows):
        return NO_LABELS
    kinds, amounts = draw_weighted(
        [verdicts[rows], labels[rows]], [3, 3], weights_at(weights, rows), DRAWS
    )

    def rate(codes: Ints) -> Floats:
        return ratio(amounts @ (codes == SIDE_A), amounts @ (codes != TIE))

    found = from_draws(rate(kinds[0]) - rate(kinds[1]), len(rows), _NO_SIDE)
    influence = _on_longer_rate(verdicts[rows]) - _on_longer_rate(labels[rows])
    return wider(found, effect_of(influence, groups_at(groups, rows)), -1, 1)


def bias(
    verdicts: Codes,
    orders: Codes | None,
    labels: Codes,
    longer: Codes,
    weights: Floats | None,
    groups: Ints | None,
) -> Bias:
    """`orders` are its verdicts with side A shown first, and with B; `longer` is each row's longer
    side. It assumes that the weighted labels are a random sample."""
    first, swapped = (verdicts[:0], verdicts[:0]) if orders is None else orders
    verdicts, labels = _for_longer(verdicts, longer), _for_longer(labels, longer)
    consistency, first_rate, first_lead = _by_order(first, swapped, groups)
    return Bias(
        int(np.count_nonzero(decided(first) & decided(swapped))),
        consistency,
        first_rate,
        first_lead,
        share(verdicts == SIDE_A, decided(verdicts) & (verdicts != TIE), None, _NO_SIDE, groups),
        share(labels == SIDE_A, decided(labels) & (labels != TIE), weights, _NO_SIDE, groups),
        _longer_lead(verdicts, labels, weights, groups),
    )


def of_both_orders(orders: Codes) -> Codes:
    """The side that wins both times, else a tie. It takes a verdict in each."""
    first, swapped = orders
    agreed = np.where(first == swapped, first, np.int8(TIE))
    return np.where(decided(first) & decided(swapped), agreed, np.minimum(first, swapped))
