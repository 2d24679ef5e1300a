"""Whether a figure differs between two calibrations by more than sampling would make it."""

import math
from collections.abc import Sequence
from statistics import NormalDist

import numpy as np

from kappalab.calc.codes import Codes, decided
from kappalab.calc.estimation.draws import draw_matrices, draw_weighted, n_draws, tabulated
from kappalab.calc.estimation.grouping import design_effect, design_effects, effect_of, groups_at
from kappalab.calc.estimation.matrices import Floats, Ints, figures_of
from kappalab.calc.estimation.pattern_model import TAIL
from kappalab.domain import PASS_FAIL, Scale

FALSE_ALARMS = 0.05  # the chance of any alarm where nothing has changed
FIGURES = ("kappa", "agreement", "false_pass_rate", "false_fail_rate")  # as in `figures_of`


def _p_value(change: float, variance: float) -> float:
    """Two-sided, by the normal approximation."""
    if not variance or math.isnan(change):
        return 1.0
    return math.erfc(abs(change) / math.sqrt(2 * variance))


def of_share(share: float, n_rows: int) -> float:
    """Its variance under Jeffreys' prior, which is above 0 for a share of 0 too."""
    mean = (share * n_rows + 0.5) / (n_rows + 1)
    return mean * (1 - mean) / (n_rows + 2)


def of_matrix(cells: Floats, scale: Scale) -> dict[str, float]:
    """Each figure's variance over `draw_matrices`."""
    figures = figures_of(draw_matrices(cells[None], scale), scale)
    return {name: float(np.var(drawn)) for name, drawn in zip(FIGURES, figures, strict=True)}


def of_whole_table(low: float, high: float) -> float:
    """The variance that a whole-table interval stands for."""
    return ((high - low) / (2 * NormalDist().inv_cdf(1 - TAIL))) ** 2


def effects(verdicts: Codes, labels: Codes, groups: Ints | None, scale: Scale) -> dict[str, float]:
    """Of the groups on each figure's variance."""
    rows = np.flatnonzero(decided(labels))
    shares = {
        "pass_rate": labels[rows] >= (scale.cut or 0),
        "n_no_verdict": ~decided(verdicts[rows]),
    }
    found = {
        name: effect_of(hits.astype(float), groups_at(groups, rows))
        for name, hits in shares.items()
    }
    return found | dict(zip(FIGURES, design_effects(verdicts, labels, groups, scale), strict=True))


def unpaired(change: float, variances: tuple[float, float]) -> float:
    """It assumes two independent samples. Rows that they share make it cautious."""
    return _p_value(change, sum(variances))


def paired(
    before: Codes,
    now: Codes,
    labels: Codes,
    weights: Floats,
    scale: Scale = PASS_FAIL,
    groups: Ints | None = None,
) -> dict[str, float]:
    """The p-value of each figure, and of "n_no_verdict", where both judged the same labelled rows.

    A paired Bayesian bootstrap over the table of verdict, verdict and label. Only the rows whose
    verdict changed carry noise, so it is far keener than `unpaired`.
    """
    off_scale = np.int8(scale.size)  # which stands for no verdict
    sides = [np.where(decided(codes), codes, off_scale) for codes in (before, now)]
    sizes = [scale.size + 1, scale.size + 1, scale.size]
    (*verdicts, said), amounts = draw_weighted([*sides, labels], sizes, weights, n_draws(scale))

    def figures(codes: Ints) -> Floats:
        missing = amounts @ (codes == off_scale) / amounts.sum(axis=1)
        return np.array([*figures_of(tabulated(amounts, codes, said, scale), scale), missing])

    found = zip(
        (*FIGURES, "n_no_verdict"), figures(verdicts[1]) - figures(verdicts[0]), strict=True
    )
    mended, lost = (
        (now == labels) - (before == labels).astype(float),
        decided(before) - decided(now).astype(float),
    )
    effect = dict.fromkeys(FIGURES, effect_of(mended, groups)) | {
        "kappa": design_effect(now, labels, groups, scale, less=before),
        "n_no_verdict": effect_of(lost, groups),
    }
    return {
        name: _p_value(change[0], effect[name] * float(np.var(change[1:])))
        for name, change in found
    }


def holm(p_values: Sequence[float]) -> list[float]:
    """Adjusted for their number (Holm, 1979), however the figures depend on each other."""
    order = np.argsort(p_values)
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(np.sort(p_values) * np.arange(len(order), 0, -1))
    return [min(1.0, float(p)) for p in adjusted]
