"""Which judges, under which aggregate, agree best with the labels."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, combinations
from math import comb
from typing import Any

import numpy as np

from kappalab.calc.agreement.confusion import number
from kappalab.calc.agreement.panel import combine
from kappalab.calc.choosing.folds import split
from kappalab.calc.choosing.queues import row_weights
from kappalab.calc.codes import PENDING, Codes, decided, nothing, only
from kappalab.calc.estimation.estimates import (
    ALL_ALIKE,
    NO_LABELS,
    Estimates,
    value_of,
)
from kappalab.calc.estimation.grouping import on_grouped_rows
from kappalab.calc.estimation.matrices import Floats, Ints, costs_on, figures_of, kappa_of
from kappalab.calc.estimation.pattern_model import chunks, expected_passes
from kappalab.calc.estimation.patterns import Patterns, complete, find_patterns, is_complete
from kappalab.domain import PASS_FAIL, Aggregate, Scale, Undefined

TIE = 0.01  # scores this near the best count as equal to it
_MOST_SUBSETS = 300
_AT_ONCE = 128  # options, each with a matrix for every fold
_MOST_JUDGES = 12  # the best of them alone, from which panels are made

_Option = tuple[tuple[int, ...], Aggregate]


@dataclass(frozen=True)
class Candidate:
    """A panel, with figures from the labels that ranked it: those of the winner are too high."""

    judges: tuple[str, ...]
    aggregate: Aggregate
    score: float  # the weighted kappa, with no credit for the rows that have no verdict
    kappa: float
    false_pass_rate: float | None
    false_fail_rate: float | None
    no_verdict_share: float
    cost: float  # with its advisers'
    advisers: tuple[str, ...] = ()  # they have no vote, but one of its judges learns from them


@dataclass(frozen=True)
class BestPanel:
    ranking: tuple[Candidate, ...]  # the choice, then the others by score
    cross_validated: Estimates  # of choosing this way, on labels that had no part in the choice
    not_ranked: tuple[str, ...]  # judges that have yet to judge most of the labelled rows

    @property
    def best(self) -> Candidate:
        return self.ranking[0]

    def to_dict(self) -> dict[str, Any]:
        return {
            "judges": list(self.best.judges),
            "advisers": list(self.best.advisers),
            "aggregate": self.best.aggregate.value,
            "cross_validated_kappa": value_of(self.cross_validated.kappa),
            "no_verdict_share": self.best.no_verdict_share,
        }


def _options(judges: Sequence[int], scale: Scale) -> list[_Option]:
    """Every subset of up to eight judges; of more, the small subsets and the whole."""
    subsets: list[tuple[int, ...]] = []
    for size in range(1, len(judges) + 1):
        if len(subsets) + comb(len(judges), size) > _MOST_SUBSETS:
            subsets.append(tuple(judges))
            break
        subsets += combinations(judges, size)
    if not scale.is_graded:
        return [(subset, Aggregate.MAJORITY) for subset in subsets]
    # For one judge the aggregates are all the same, and for two a majority is both.
    distinct = {1: [Aggregate.MAJORITY], 2: [Aggregate.ALL, Aggregate.ANY]}
    return [(subset, rule) for subset in subsets for rule in distinct.get(len(subset), Aggregate)]


def _matrices(options: Sequence[_Option], verdicts: Codes, tables: Floats, scale: Scale) -> Floats:
    """As (table, option, label, verdict), from each table's amounts by label and pattern."""
    cells = np.zeros((len(tables), len(options), scale.size, scale.size))
    for which in chunks(np.arange(verdicts.shape[1]), 4096):
        part = verdicts[:, which]
        panels = np.array([combine(part[list(subset)], rule, scale) for subset, rule in options])
        amounts = tables[:, :, which].transpose(0, 2, 1)
        for code in range(scale.size):
            cells[..., code] += (panels == code).astype(float) @ amounts
    return cells


def _figures(
    options: Sequence[_Option],
    verdicts: Codes,
    tables: Floats,
    scale: Scale,
    false_pass_weight: float,
) -> Floats:
    """For each table and option: its score, the share of the rows that it gives a verdict, its
    kappa and its two error rates."""
    parts = []
    for start in range(0, len(options), _AT_ONCE):
        cells = _matrices(options[start : start + _AT_ONCE], verdicts, tables, scale)
        covered = (cells.sum(axis=(2, 3)) / tables.sum(axis=(1, 2))[:, None]).round(12)
        weighted = kappa_of(cells, costs_on(scale, false_pass_weight))
        scores = np.nan_to_num(np.minimum(weighted, weighted * covered), nan=-np.inf)
        kappa, _, *rates = figures_of(cells, scale)
        parts.append([scores, covered, kappa, *rates])
    return np.concatenate(parts, axis=-1)


def _completed(patterns: Patterns) -> Floats:
    passes = expected_passes(patterns)
    return np.array([patterns.n_rows - passes, passes])


def _advisers(voters: Sequence[str], teachers: Mapping[str, Sequence[str]]) -> tuple[str, ...]:
    read = dict.fromkeys(name for voter in voters for name in teachers.get(voter, ()))
    return tuple(name for name in read if name not in voters)


def best_panel(
    verdicts: Mapping[str, Codes],
    labels: Codes,
    chosen_by: Iterable[Codes] = (),
    groups: Ints | None = None,
    costs: Mapping[str, float] | None = None,
    false_pass_weight: float = 1.0,
    teachers: Mapping[str, Sequence[str]] | None = None,
    scale: Scale = PASS_FAIL,
    weights: Floats | None = None,
) -> BestPanel | Undefined:
    """Rank panels by Cohen's weighted kappa, and cross-validate the whole of that choice.

    Panels are scored on the table as `pattern_model` completes it or, with more than two values or
    a pending judge, on the labelled rows that all have judged, under `row_weights`. Both assume
    that rows were chosen by `verdicts` and `chosen_by` alone. Where they were not, give the
    `weights` that undo the choice: as in `whole_table`, the labelled rows then count by those. A
    judge's `teachers` count in the size and the cost of every panel that it is in.
    """
    rows = np.flatnonzero(decided(labels))
    names = [
        name
        for name, codes in verdicts.items()
        if 2 * np.count_nonzero(codes[rows] == PENDING) <= len(rows)
    ]
    judges, others = [verdicts[name] for name in names], complete(chosen_by)
    for codes in judges:
        rows = rows[codes[rows] != PENDING]
    if not any(decided(codes[rows]).any() for codes in judges):
        return NO_LABELS
    if (labels[rows] == labels[rows[0]]).all():
        return Undefined("every label is the same")

    usable = nothing(len(labels))
    usable[rows] = labels[rows]
    by_model = weights is None and scale.size == 2 and all(map(is_complete, judges))
    weights = row_weights([*judges, *others], usable, scale) if weights is None else weights
    folds = split(rows, groups)
    pairs = [] if isinstance(folds, Undefined) else folds
    samples = [rows, *(train for train, _ in pairs)]
    if by_model:
        patterns = find_patterns([*judges, *others], labels)
        tables = np.array([_completed(patterns.labelled(sample, labels)) for sample in samples])
    else:
        patterns = find_patterns([only(codes, decided(usable)) for codes in judges], labels)
        by_label = [
            [sample[labels[sample] == code] for code in range(scale.size)] for sample in samples
        ]
        tables = np.array([[patterns.count(some, weights) for some in each] for each in by_label])

    # Each table narrows the judges by its own labels, so that this too is cross-validated.
    alone = [((j,), Aggregate.MAJORITY) for j in range(len(names))]
    own = _figures(alone, patterns.verdicts, tables, scale, false_pass_weight)[0]
    leaders = np.sort(np.argsort(-own, kind="stable")[:, :_MOST_JUDGES]).tolist()
    open_to = [dict.fromkeys([*alone, *_options(some, scale)]) for some in leaders]
    options = list(dict.fromkeys(chain(*open_to)))
    scores, covered, kappa, false_pass_rate, false_fail_rate = _figures(
        options, patterns.verdicts, tables, scale, false_pass_weight
    )
    scores[np.array([[option not in its for option in options] for its in open_to])] = -np.inf
    voters = [tuple(names[j] for j in subset) for subset, _ in options]
    advisers = [_advisers(panel, teachers or {}) for panel in voters]
    needed = [panel + others for panel, others in zip(voters, advisers, strict=True)]
    prices = [sum((costs or {}).get(name, 0.0) for name in panel) for panel in needed]

    def choose(score: Floats) -> int:
        tied = np.flatnonzero(score >= score.max() - TIE).tolist()
        return min(tied, key=lambda i: (len(needed[i]), prices[i], len(voters[i]), -score[i]))

    if np.isinf(scores[0]).all():
        return ALL_ALIKE
    held_out = nothing(len(labels))
    for (_, test), score in zip(pairs, scores[1:], strict=True):
        subset, rule = options[choose(score)]
        held_out[test] = combine((judges[j][test] for j in subset), rule, scale)

    winner = choose(scores[0])
    ranked = sorted(range(len(options)), key=lambda i: (i != winner, -scores[0, i]))
    return BestPanel(
        ranking=tuple(
            Candidate(
                judges=voters[i],
                aggregate=options[i][1],
                score=float(scores[0, i]),
                kappa=float(kappa[0, i]),
                false_pass_rate=number(false_pass_rate[0, i]),
                false_fail_rate=number(false_fail_rate[0, i]),
                no_verdict_share=float(1 - covered[0, i]),
                cost=prices[i],
                advisers=advisers[i],
            )
            for i in ranked
            if np.isfinite(scores[0, i])
        ),
        cross_validated=Estimates.undefined(folds)
        if isinstance(folds, Undefined)
        else on_grouped_rows(held_out, labels, weights, groups, scale),
        not_ranked=tuple(name for name in verdicts if name not in names),
    )
