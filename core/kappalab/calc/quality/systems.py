"""Which of several systems is better, as people would label them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from itertools import combinations
from typing import Any

import numpy as np

from kappalab.calc.estimation.estimates import json_of, value_of
from kappalab.calc.estimation.matrices import Floats, Ints
from kappalab.calc.quality.means import LEVEL, Means, Part, Spread, mean_by, means
from kappalab.calc.quality.sample import Measure, Sample
from kappalab.domain import Estimate, InputError, Undefined
from kappalab.phrases import quoted

# People look again after every few labels. At 5 %, one pair of equal systems in four would have a
# winner named by the 200th item.
SURE = 0.007
FEWEST_ITEMS = 20
CLOSE = 0.05  # of the scale: a difference known to be smaller is not worth more labels
MOST_SYSTEMS = 50
_ROUND_TO, _MOST_GROWTH = 10, 2


class Choice(StrEnum):
    A = "a"
    B = "b"
    LABEL_MORE = "label_more"
    TOO_CLOSE = "too_close"


@dataclass(frozen=True)
class Pair:
    a: str
    b: str
    judged_difference: float | None
    difference: Estimate | Undefined  # a less b
    decision: Choice
    more_labels: int  # items, each with a row of both; 0 unless the decision is to label more
    n_open: int  # items that can still be labelled
    n_ties: int  # rows that await a ruling, of the system with more of them
    favour: Estimate | Undefined  # how much more the panel overrates a than b
    is_favouring: bool  # beyond chance

    def turned(self) -> "Pair":
        def negative(found: Estimate | Undefined) -> Estimate | Undefined:
            if isinstance(found, Undefined):
                return found
            return Estimate(-found.value, -found.high, -found.low, found.n_rows)

        return replace(
            self,
            a=self.b,
            b=self.a,
            judged_difference=self.judged_difference and -self.judged_difference,
            difference=negative(self.difference),
            decision={Choice.A: Choice.B, Choice.B: Choice.A}.get(self.decision, self.decision),
            favour=negative(self.favour),
        )

    @property
    def wants_rulings(self) -> bool:
        """In place of labels, for which no row is left."""
        return self.decision is Choice.LABEL_MORE and not self.n_open and self.n_ties > 0

    @property
    def favoured(self) -> str | None:
        if not self.is_favouring:
            return None
        return self.a if (value_of(self.favour) or 0) > 0 else self.b

    def to_dict(self) -> dict[str, Any]:
        return {
            "a": self.a,
            "b": self.b,
            "judged_difference": self.judged_difference,
            "difference": json_of(self.difference),
            "decision": self.decision.value,
            "more_labels": self.more_labels,
            "judge_favours": self.favoured,
        }


@dataclass(frozen=True)
class Moves:
    """The items on which one system did better or worse than another."""

    better: Ints  # the rows of both systems
    n_better: int
    n_worse: int
    n_same: int

    @property
    def n_items(self) -> int:
        return self.n_better + self.n_worse + self.n_same


@dataclass(frozen=True, eq=False)
class Comparison:
    sample: Sample
    codes: Ints  # each row's system
    items: Ints | None
    systems: Sequence[Part]
    pairs: Sequence[Pair]

    @property
    def measure(self) -> Measure:
        return self.sample.measure

    @property
    def ranked(self) -> list[Part]:
        """By quality where all have one, and else as judged."""
        keys = [value_of(system.quality) for system in self.systems]
        keys = [system.judged for system in self.systems] if None in keys else keys
        ranks = [math.inf if key is None else -key for key in keys]
        return [self.systems[at] for at in np.argsort(ranks, kind="stable")]

    def place(self, name: str) -> int:
        return [system.name for system in self.systems].index(name)

    def pair(self, a: str, b: str) -> Pair:
        [found] = (pair for pair in self.pairs if {pair.a, pair.b} == {a, b})
        return found if found.a == a else found.turned()

    @property
    def n_items_unpaired(self) -> int:
        """Those that lack a row of some system."""
        if self.items is None:
            return 0
        rows = self.codes >= 0
        cells = np.unique(self.items[rows] * len(self.systems) + self.codes[rows])
        counts = np.bincount(cells // len(self.systems))
        return int(np.count_nonzero((counts > 0) & (counts < len(self.systems))))

    def moves(self, a: str, b: str, by_labels: bool) -> Moves | None:
        """Of a against b, on the items where both have a label, or both a verdict."""
        if (items := self.items) is None:
            return None
        values = self.sample.labels if by_labels else self.sample.judged
        own, other = (self.codes == self.place(name) for name in (a, b))
        gaps: Floats = np.subtract(
            *(mean_by(items[rows], int(items.max()) + 1, values[rows]) for rows in (own, other))
        )
        up, down = gaps > 1e-9, gaps < -1e-9
        n_better, n_worse, n_known = (int(each.sum()) for each in (up, down, ~np.isnan(gaps)))
        rows = np.flatnonzero((own | other) & up[items])
        return Moves(rows, n_better, n_worse, n_known - n_better - n_worse)

    def to_dict(self) -> dict[str, Any]:
        return {
            "measure": self.measure.unit.value,
            "systems": {system.name: system.to_dict() for system in self.systems},
            "ranking": [system.name for system in self.ranked],
            "pairs": [pair.to_dict() for pair in self.pairs],
        }


def require_two(a: str, b: str, names: Sequence[str]) -> None:
    for name in (a, b):
        if name not in names:
            raise InputError(f'There is no system "{name}". The systems are {quoted(names)}.')
    if a == b:
        raise InputError(f'"{a}" is named twice. Name two systems.')


def _levels(spreads: Sequence[Spread | Undefined], level: float) -> list[float]:
    """Holm's (1979) for each test. Those after the first to fail keep its level, and fail."""
    p_values = [s.p_value if isinstance(s, Spread) else 1.0 for s in spreads]
    levels, n_left = [0.0] * len(spreads), len(spreads)
    for at in np.argsort(p_values, kind="stable"):
        levels[at] = level / n_left
        n_left -= p_values[at] < levels[at]
    return levels


def _decide(
    found: Spread | Undefined, level: float, n_left: int, span: float
) -> tuple[Choice, int]:
    n_labels = found.n_labels if isinstance(found, Spread) else 0
    if isinstance(found, Undefined) or n_labels < FEWEST_ITEMS:
        return Choice.LABEL_MORE, min(FEWEST_ITEMS - n_labels, n_left or FEWEST_ITEMS)
    if found.p_value < level:
        return Choice.A if found.value > 0 else Choice.B, 0
    gap, room = abs(found.value), CLOSE * span - abs(found.value)
    if not n_left or found.reach() <= room:
        return Choice.TOO_CLOSE, 0
    # Until it is clear or close, if the value stays and the error shrinks with the root of n.
    nearest = max(gap / found.reach(level), room / found.reach())
    more = n_labels * (min(nearest**-2, _MOST_GROWTH) - 1)
    return Choice.LABEL_MORE, min(_ROUND_TO * max(1, math.ceil(more / _ROUND_TO)), n_left)


def _estimate(found: Spread | Undefined, most: float) -> Estimate | Undefined:
    return found.estimate(most) if isinstance(found, Spread) else found


def _pairs(
    systems: Sequence[Part], found: Means, gaps: Means, opens: Ints, ties: Ints
) -> list[Pair]:
    places, span = list(combinations(range(len(systems)), 2)), found.measure.span
    differences, favours = ([each.difference(*pair) for pair in places] for each in (found, gaps))
    lines = zip(
        places,
        differences,
        _levels(differences, SURE),
        favours,
        _levels(favours, LEVEL),
        strict=True,
    )
    pairs = []
    for (one, other), difference, level, favour, favour_level in lines:
        a, b = systems[one], systems[other]
        n_open, n_tied = (int(max(each[one], each[other])) for each in (opens, ties))
        is_tested = isinstance(favour, Spread) and favour.n_labels >= FEWEST_ITEMS
        pairs.append(
            Pair(
                a.name,
                b.name,
                None if a.judged is None or b.judged is None else a.judged - b.judged,
                _estimate(difference, span),
                *_decide(difference, level, n_open or n_tied, span),
                n_open,
                n_tied,
                _estimate(favour, 2 * span),
                is_tested and isinstance(favour, Spread) and favour.p_value < favour_level,
            )
        )
    return pairs


def compare(sample: Sample, codes: Ints, names: list[str], items: Ints | None) -> Comparison:
    """`codes` has each row's place in `names`, or a negative number. `items` count from 0."""
    found = means(sample, codes, len(names), for_differences=True)
    systems = Part.each(names, found)
    gaps = means(sample.gaps(found.judged[codes]), codes, len(names))
    left = (
        np.bincount(codes[rows & (codes >= 0)], minlength=len(names))
        for rows in (sample.is_open, sample.is_tied)
    )
    return Comparison(sample, codes, items, systems, _pairs(systems, found, gaps, *left))


def is_not_worse(pair: Pair, margin: float) -> bool:
    """Whether the interval shows that a is at most `margin` below b."""
    found = pair.difference
    return isinstance(found, Estimate) and found.n_rows >= FEWEST_ITEMS and found.low >= -margin
