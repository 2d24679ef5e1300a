"""Wider intervals where rows share a group, and err together.

A figure's design effect (Kish, 1965) is its variance over that of independent rows. It is at least
1, and grows with the groups' sizes and with how alike their rows' influences on the figure are.
With no groups, or one row in each, it is 1 and nothing changes.
"""

import math
from collections.abc import Sequence

import numpy as np

from kappalab.calc.codes import Codes, decided
from kappalab.calc.estimation.estimates import Estimates, on_labelled_rows
from kappalab.calc.estimation.matrices import Floats, Ints, costs_on, count_cells
from kappalab.domain import Estimate, Scale, Undefined

# A few errors cannot show that rows err apart, so a lower likeness is drawn towards this one, which
# counts as so many errors.
_PRIOR_LIKENESS, _PRIOR_ERRORS = 0.3, 2


def groups_at(groups: Ints | None, rows: Ints) -> Ints | None:
    return None if groups is None else groups[rows]


def most_effect(groups: Ints, loads: Floats | None = None) -> float:
    """On a sum of the rows, each times its load, if the rows of a group were identical."""
    loads = np.ones(len(groups)) if loads is None else loads
    if not loads.any():
        return 1
    sums = np.bincount(np.unique(groups, return_inverse=True)[1], loads)
    return max(float(sums @ sums / (loads @ loads)), 1)


def _effect(influence: Floats, groups: Ints) -> float:
    """From the influences summed by group. It errs upwards where groups are few, as Student's t
    would."""
    _, of_row, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    if len(sizes) == len(groups):
        return 1
    most = float(sizes @ sizes / len(groups))
    if not (freedom := len(sizes) - 1):
        return most
    influence, supposed = influence - influence.mean(), 1 + _PRIOR_LIKENESS * (most - 1)
    if (total := (squares := influence**2).sum()) < 1e-12:
        return supposed
    alone = total * len(groups) / (len(groups) - 1)
    together = (np.bincount(of_row, influence) ** 2).sum() * len(sizes) / freedom
    t_over_z = 1 + 1.21 / freedom + 1.44 / freedom**2 + 1.3 / freedom**3  # Cornish and Fisher
    # Errors that lie in the largest groups can do more than rows of equal spread would.
    seen = np.clip(together / alone * t_over_z**2, 1, max(most, sizes[of_row] @ squares / total))
    n_errors = total**2 / (squares @ squares)
    return float(seen + max(supposed - seen, 0) * _PRIOR_ERRORS / (n_errors + _PRIOR_ERRORS))


def likeness(influence: Floats, groups: Ints) -> float:
    """The correlation within groups, from 0 to 1."""
    room = most_effect(groups) - 1
    return min((_effect(influence, groups) - 1) / room, 1) if room else 0


def effect_of(influence: Floats, groups: Ints | None, most: float | None = None) -> float:
    """On a mean of these rows or, given its `most_effect`, on another sum."""
    if groups is None:
        return 1
    if most is None:
        return _effect(influence, groups)
    return 1 + likeness(influence, groups) * (most - 1)


def influence_on_kappa(paid: Floats, by_chance: Floats) -> Floats:
    """From what each row costs, and what its two values would cost against all rows' values."""
    chance = float(by_chance.mean()) / 2 or 1
    influence: Floats = (paid.mean() / chance * by_chance - paid) / chance
    return influence


def _on_kappa(given: Codes, said: Codes, scale: Scale) -> Floats:
    """Each row's influence. All have a verdict and a label."""
    cells, costs = count_cells(given, said, scale) / len(said), costs_on(scale)
    by_chance = (costs @ cells.sum(axis=0))[said] + (cells.sum(axis=1) @ costs)[given]
    return influence_on_kappa(costs[said, given], by_chance)


def design_effect(
    verdicts: Codes,
    labels: Codes,
    groups: Ints | None,
    scale: Scale,
    less: Codes | None = None,
    most: float | None = None,
) -> float:
    """On kappa, or on what is left of it `less` that of other verdicts."""
    if groups is None:
        return 1
    rows = np.flatnonzero(decided(verdicts) & decided(labels))
    if not len(rows := rows if less is None else rows[decided(less[rows])]):
        return 1
    influence = _on_kappa(verdicts[rows], labels[rows], scale)
    if less is not None:
        influence = influence - _on_kappa(less[rows], labels[rows], scale)
    return effect_of(influence, groups[rows], most)


def design_effects(
    verdicts: Codes, labels: Codes, groups: Ints | None, scale: Scale, most: float | None = None
) -> list[float]:
    """On each figure of `Estimates`."""
    if groups is None:
        return [1] * 4
    rows = np.flatnonzero(decided(verdicts) & decided(labels))
    given, said, groups = verdicts[rows], labels[rows], groups[rows]
    passes, should = (codes >= (scale.cut or 0) for codes in (given, said))
    return [
        design_effect(given, said, groups, scale, most=most),
        effect_of((given == said).astype(float), groups, most),
        *(effect_of(passes[some].astype(float), groups[some], most) for some in (~should, should)),
    ]


def wider(
    found: Estimate | Undefined, effect: float, least: float, most: float
) -> Estimate | Undefined:
    """Each end as that of Wilson's interval, for `effect` times fewer rows. Mid-range it moves out
    by the root of the effect, and from a value at a limit by nearly the effect itself."""
    if isinstance(found, Undefined) or effect == 1:
        return found
    share = min(max((found.value - least) / (most - least), 0), 1)

    def moved(end: float, side: int) -> float:
        if not 0 < (place := (end - least) / (most - least)) < 1:
            return end
        pull = effect * (place - share) ** 2 / (place * (1 - place))
        reach = math.sqrt(pull * share * (1 - share) + pull**2 / 4)
        return least + (most - least) * min((share + pull / 2 + side * reach) / (1 + pull), 1)

    low, high = min(moved(found.low, -1), found.low), max(moved(found.high, 1), found.high)
    return Estimate(found.value, max(low, least), high, found.n_rows)


def widened(found: Estimates, effects: float | Sequence[float]) -> Estimates:
    """By one effect, or by one for each figure."""
    each = zip(
        vars(found).values(), np.broadcast_to(effects, 4).tolist(), (-1, 0, 0, 0), strict=True
    )
    return Estimates(*(wider(figure, effect, least, 1) for figure, effect, least in each))


def on_grouped_rows(
    verdicts: Codes, labels: Codes, weights: Floats | None, groups: Ints | None, scale: Scale
) -> Estimates:
    found = on_labelled_rows(verdicts, labels, weights, scale)
    return widened(found, design_effects(verdicts, labels, groups, scale))
