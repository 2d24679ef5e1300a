"""The human baseline: a reviewer against the remaining reviewers, and a judge in their place.

Each label of a shared row is set aside in turn, and held against each remaining label; so is the
judge's verdict. Person and judge thus meet the same reference on the same rows. The remaining
reviewers' majority would not do: its ties drop the very rows on which people err.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from kappalab.calc.agreement.people import (
    People,
    can_decide,
    coincidences,
    count_votes,
    crossed,
    draw_rows,
    draw_votes,
    influence,
)
from kappalab.calc.codes import Codes, Mask, decided
from kappalab.calc.deciding.advice import CLOSE
from kappalab.calc.estimation.draws import prior_rows
from kappalab.calc.estimation.estimates import from_draws, json_of
from kappalab.calc.estimation.grouping import effect_of, groups_at, wider
from kappalab.calc.estimation.matrices import Floats, Ints, costs_on, kappa_of
from kappalab.domain import Estimate, Scale, Undefined


@dataclass(frozen=True)
class StandIn:
    """A judge, or the panel, in the place of every reviewer in turn."""

    kappa: Estimate | Undefined
    gap: Estimate | Undefined  # its kappa less the people's

    def to_dict(self) -> dict[str, Any]:
        return {"kappa": json_of(self.kappa), "gap": json_of(self.gap)}


@dataclass(frozen=True)
class Seat:
    """One reviewer against the remaining ones, and the panel in that reviewer's place."""

    n_rows: int
    kappa: Estimate | Undefined
    panel_kappa: Estimate | Undefined

    def to_dict(self) -> dict[str, Any]:
        kappas = {"kappa": json_of(self.kappa), "panel_kappa": json_of(self.panel_kappa)}
        return {"n_rows": self.n_rows, **kappas}


@dataclass(frozen=True)
class HumanBaseline:
    n_rows: int
    people: Estimate | Undefined  # every reviewer's matrix, pooled
    panel: StandIn
    judges: Mapping[str, StandIn]  # those with a verdict on most of the shared rows
    reviewers: Mapping[str, Seat]
    as_good_as_a_person: bool | None  # of the panel; None while the rows cannot tell

    def to_dict(self) -> dict[str, Any]:
        return {
            "n_rows": self.n_rows,
            "people": json_of(self.people),
            "panel": self.panel.to_dict(),
            "judges": {name: found.to_dict() for name, found in self.judges.items()},
            "reviewers": {name: seat.to_dict() for name, seat in self.reviewers.items()},
        }


def _draw(votes: Ints, rater: Codes, n_others: int, scale: Scale) -> tuple[Ints, Ints, Floats]:
    """`draw_rows` by votes and the rater's word: each kind's votes, that word as a vote, and the
    amounts."""
    (*others, word), supposed = prior_rows(n_others, scale)
    prior = np.column_stack([count_votes(np.array(others), scale), word])
    kinds, amounts = draw_rows(np.column_stack([votes, rater]), prior, supposed, scale)
    return kinds[:, :-1], count_votes(kinds[None, :, -1], scale), amounts


def _estimate(
    draws: Floats, by_row: Floats, groups: Ints | None, most: float = 1
) -> Estimate | Undefined:
    """Of a figure from `-most` to `most`, given each row's influence on it."""
    return wider(from_draws(draws, len(by_row)), effect_of(by_row, groups), -most, most)


def _stand_in(votes: Ints, verdicts: Codes, groups: Ints | None, scale: Scale) -> StandIn:
    kinds, said, amounts = _draw(votes, verdicts, 2, scale)
    judge = kappa_of(crossed(amounts, kinds, said), costs_on(scale))
    person = kappa_of(coincidences(amounts, kinds), costs_on(scale))
    on_judge, on_person = influence(votes, verdicts, scale), influence(votes, None, scale)
    gap = _estimate(judge - person, on_judge - on_person, groups, 2)
    return StandIn(_estimate(judge, on_judge, groups), gap)


def _seat(votes: Ints, labels: Codes, panel: Codes, groups: Ints | None, scale: Scale) -> Seat:
    own = np.flatnonzero(decided(labels))
    remaining = (votes - count_votes(labels[None], scale))[own]

    def against_them(rater: Codes) -> Estimate | Undefined:
        kinds, said, amounts = _draw(remaining, rater[own], 1, scale)
        cells = crossed(amounts, kinds / kinds.sum(axis=1, keepdims=True), said)
        by_row = influence(remaining, rater[own], scale)
        return _estimate(kappa_of(cells, costs_on(scale)), by_row, groups_at(groups, own))

    return Seat(len(remaining), against_them(labels), against_them(panel))


def _is_as_good(gap: Estimate | Undefined, votes: Ints) -> bool | None:
    if isinstance(gap, Undefined) or not can_decide(votes):
        return None
    if gap.high < 0:
        return False
    return True if gap.low > -CLOSE else None


def baseline(
    people: People, verdicts: Mapping[str, Codes], panel: Codes, uncounted: Mask | None = None
) -> HumanBaseline | None:
    """On the shared rows where the panel and every judge have a verdict, if there are any.

    A judge with a verdict on less than half of them is left out, or it would leave few rows for
    the others. It assumes that the shared rows are a random sample.
    """
    rows = people.rows
    usable = decided(panel[rows]) & (True if uncounted is None else ~uncounted[rows])
    judges = {
        name: codes[rows]
        for name, codes in verdicts.items()
        if 2 * np.count_nonzero(decided(codes[rows]) & usable) >= np.count_nonzero(usable)
    }
    for codes in judges.values():
        usable &= decided(codes)
    if not usable.any():
        return None
    votes, panel = people.votes[usable], panel[rows][usable]
    scale, groups = people.scale, groups_at(people.groups, np.flatnonzero(usable))
    kinds, amounts = draw_votes(votes, scale)
    pooled = kappa_of(coincidences(amounts, kinds), costs_on(scale))
    of_panel = _stand_in(votes, panel, groups, scale)
    return HumanBaseline(
        n_rows=len(votes),
        people=_estimate(pooled, influence(votes, None, scale), groups),
        panel=of_panel,
        judges={
            name: _stand_in(votes, codes[usable], groups, scale) for name, codes in judges.items()
        },
        reviewers={
            name: _seat(votes, labels[usable], panel, groups, scale)
            for name, labels in people.labels.items()
            if decided(labels[usable]).any()
        },
        as_good_as_a_person=_is_as_good(of_panel.gap, votes),
    )
