"""How far reviewers agree with each other. Rulings have no part in it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import Any

import numpy as np

from kappalab.calc.agreement.cautions import FEW_OF_A_KIND, n_rarer
from kappalab.calc.agreement.confusion import Confusion
from kappalab.calc.agreement.panel import commonest, highest
from kappalab.calc.codes import Codes, Mask, decided, differ, nothing, only
from kappalab.calc.deciding.advice import FEWEST_LABELS
from kappalab.calc.estimation.draws import n_draws, prior_rows
from kappalab.calc.estimation.estimates import from_draws, interval_of, value_of
from kappalab.calc.estimation.grouping import effect_of, groups_at, influence_on_kappa, wider
from kappalab.calc.estimation.matrices import Floats, Ints, costs_on, ratio
from kappalab.domain import PASS_FAIL, Estimate, Scale, Undefined

SOUND_ALPHA = 0.6  # a criterion is in doubt only below this, however high the target
NOT_SHARED = Undefined("no row has labels from two reviewers")
ALL_THE_SAME = Undefined("the rows that reviewers share all have the same label")


def _lines(reviewers: Iterable[Codes], n_rows: int) -> Codes:
    return np.stack(list(reviewers) or [nothing(n_rows)])


def majority(reviewers: Iterable[Codes], n_rows: int, scale: Scale = PASS_FAIL) -> Codes:
    """What most of those who labelled a row say: of grades the lower median, else the one
    commonest value. A tie is no label, and grades tie where the middle two are over half the scale
    apart, as a pass and a fail are."""
    labels = _lines(reviewers, n_rows)
    if len(labels) == 1:
        return labels.reshape(n_rows)
    if not scale.is_graded:
        found, lead = commonest(labels)
        return only(found, lead > 0)
    n = decided(labels).sum(axis=0, dtype=np.int16)
    lower, upper = highest(labels, n // 2 + 1, scale), highest(labels, (n + 1) // 2, scale)
    return only(lower, (n > 0) & (upper - lower <= (scale.size - 1) / 2))


def are_disputed(reviewers: Iterable[Codes], n_rows: int) -> Mask:
    labels = _lines(reviewers, n_rows)
    mask: Mask = np.count_nonzero(differ(labels, labels.max(axis=0)), axis=0) > 0
    return mask


def count_votes(labels: Codes | Ints, scale: Scale) -> Ints:
    """From a line for each reviewer, a line for each row: how many gave it each value."""
    return np.column_stack([(labels == code).sum(axis=0) for code in range(scale.size)])


def draw_rows(rows: Ints, prior: Ints, amounts: Floats, scale: Scale) -> tuple[Ints, Floats]:
    """The kinds of row, and how many there are of each: first as seen, then in seeded draws.

    `rows` describes each row by its votes, and perhaps a rater's word. This is Rubin's Bayesian
    bootstrap, with these `amounts` of the kinds in `prior`. It assumes independent rows.
    """
    both = np.concatenate([rows, prior])
    # The order of drawing, on which released figures depend: the highest value first.
    keys = np.hstack([both[:, scale.size - 1 :: -1], -both[:, scale.size :]])
    _, first, kind_of = np.unique(keys, axis=0, return_index=True, return_inverse=True)
    seen = np.bincount(kind_of[: len(rows)], minlength=len(first))
    counts = seen + np.bincount(kind_of[len(rows) :], amounts, len(first))
    draws = np.random.default_rng(0).gamma(counts, size=(n_draws(scale), len(first)))
    return both[first], np.vstack([seen, draws])


def draw_votes(votes: Ints, scale: Scale) -> tuple[Ints, Floats]:
    """`draw_rows`, with a prior of rows that two people labelled."""
    prior = prior_rows(1, scale)
    return draw_rows(votes, count_votes(prior.lines, scale), prior.amounts, scale)


def crossed(amounts: Floats, labels: Ints | Floats, verdicts: Ints | Floats) -> Floats:
    """For each line of amounts, the matrix of each kind's labels against its verdicts."""
    cells = [amounts @ (labels * column[:, None]) for column in verdicts.T]
    return np.stack(cells, axis=-1)


def coincidences(amounts: Floats, votes: Ints) -> Floats:
    """The matrices of every label against each other label of its row.

    A label counts once, however many others it is held against.
    """
    shares = votes / (votes.sum(axis=1, keepdims=True) - 1)
    cells: Floats = crossed(amounts, shares, votes) - (amounts @ shares)[..., None] * np.eye(
        votes.shape[1]
    )
    return cells


def influence(votes: Ints, rater: Codes | None, scale: Scale) -> Floats:
    """Each row's, on the kappa of its votes against a rater or, with None, against each other."""
    n_votes, costs = votes.sum(axis=1), costs_on(scale)
    shares = votes / n_votes[:, None]
    others = shares if rater is None else np.eye(scale.size)[rater]
    paid = (shares @ costs * others).sum(axis=1)
    by_chance = shares @ costs @ others.mean(axis=0) + others @ costs @ shares.mean(axis=0)
    return influence_on_kappa(paid * n_votes / (n_votes - 1) if rater is None else paid, by_chance)


def alpha(
    votes: Ints, scale: Scale = PASS_FAIL, groups: Ints | None = None
) -> Estimate | Undefined:
    """Krippendorff's alpha on the votes of rows with two labels or more: ordinal for grades, else
    nominal."""
    if not len(votes):
        return NOT_SHARED
    kinds, amounts = draw_votes(votes, scale)
    cells, n = coincidences(amounts, kinds), votes.sum()
    totals, costs = cells.sum(axis=2), costs_on(scale)
    if scale.is_graded:
        ranks = totals.cumsum(axis=1) - totals / 2
        costs = (ranks[:, :, None] - ranks[:, None]) ** 2
    by_chance = (totals[:, :, None] * totals[:, None] * costs).sum(axis=(1, 2))
    seen = (cells * costs).sum(axis=(1, 2)) * totals.sum(axis=1) * (n - 1) / n
    found = from_draws(1 - ratio(seen, by_chance), len(votes), ALL_THE_SAME)
    return wider(found, effect_of(influence(votes, None, scale), groups), -1, 1)


def can_decide(votes: Ints) -> bool:
    """Whether advice may rest on these shared rows."""
    return len(votes) >= FEWEST_LABELS and n_rarer(np.count_nonzero(votes, axis=0)) >= FEW_OF_A_KIND


@dataclass(frozen=True, eq=False)
class People:
    """Two reviewers or more, and the rows that several of them labelled."""

    n_labels: Mapping[str, int]  # on all rows
    rows: Ints
    labels: Mapping[str, Codes]  # on `rows`
    votes: Ints  # on `rows`, from `count_votes`
    tied: Ints  # the rows that have no label, for want of a majority and a ruling
    scale: Scale
    groups: Ints | None  # on `rows`

    @property
    def n_ties(self) -> int:
        return len(self.tied)

    @cached_property
    def alpha(self) -> Estimate | Undefined:
        return alpha(self.votes, self.scale, self.groups)

    @cached_property
    def pairs(self) -> dict[tuple[str, str], Confusion]:
        """Those who have a row in common."""
        every = {
            (one, other): Confusion.of(
                self.labels[one], self.labels[other], self.scale, self.groups
            )
            for one, other in combinations(self.labels, 2)
        }
        return {pair: found for pair, found in every.items() if found.n_labeled}

    def need_a_clearer_criterion(self, target: float) -> bool:
        found = self.alpha
        is_low = isinstance(found, Estimate) and found.high < min(target, SOUND_ALPHA)
        return bool(is_low and can_decide(self.votes))

    def to_dict(self) -> dict[str, Any]:
        return {
            "n_labels": dict(self.n_labels),
            "n_shared": len(self.rows),
            "n_ties": self.n_ties,
            "alpha": value_of(self.alpha),
            "alpha_interval": interval_of(self.alpha),
            "pairs": [
                {
                    "reviewers": list(pair),
                    "n_labeled": found.n_labeled,
                    "agreement": found.agreement,
                    "kappa": found.kappa,
                    "kappa_interval": interval_of(found.kappa_estimate),
                }
                for pair, found in self.pairs.items()
            ],
        }


def people(
    reviewers: Mapping[str, Codes],
    settled: Mask,
    scale: Scale = PASS_FAIL,
    groups: Ints | None = None,
) -> People | None:
    """None unless two have given labels. `settled` marks the rows that have a label in the end."""
    sizes = {name: int(np.count_nonzero(decided(labels))) for name, labels in reviewers.items()}
    sizes = {name: size for name, size in sizes.items() if size}
    if len(sizes) < 2:
        return None
    rows = np.flatnonzero(sum(decided(reviewers[name]).astype(np.int16) for name in sizes) > 1)
    labels = {name: reviewers[name][rows] for name in sizes}
    tied = rows[are_disputed(labels.values(), len(rows)) & ~settled[rows]]
    votes = count_votes(np.stack(list(labels.values())), scale)
    return People(sizes, rows, labels, votes, tied, scale, groups_at(groups, rows))
