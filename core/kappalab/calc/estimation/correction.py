"""The pass rate of new rows, corrected for the errors that the panel is known to make."""

from dataclasses import dataclass, replace

import numpy as np

from kappalab.calc.codes import FAIL, PASS, Codes, decided, only
from kappalab.calc.estimation.draws import DRAWS
from kappalab.calc.estimation.estimates import NO_LABELS, NO_PASS_FAIL, summarise
from kappalab.calc.estimation.grouping import effect_of, groups_at
from kappalab.calc.estimation.matrices import Floats, Ints
from kappalab.calc.findings import Findings
from kappalab.domain import Estimate, Undefined

# The correction divides by Youden's J, which is 0 for a judge at chance and 1 for a perfect one.
_LEAST_J = 0.1
_Z = 1.96

NEAR_CHANCE = Undefined(
    "by its calibration the panel may be little better than chance, so its verdicts say too "
    "little about the rows. Improve it, or label more rows"
)
_OUT_OF_REACH = Undefined(
    "no true pass rate would give these verdicts, so the panel errs differently on these rows. "
    "Label some of them and calibrate again"
)


@dataclass(frozen=True)
class ErrorRates:
    """On rows still to come."""

    false_pass_rate: Estimate
    false_fail_rate: Estimate


def error_rates(findings: Findings) -> ErrorRates | Undefined:
    """Once rows are held out only their labels count: a prompt errs less where it was tuned."""
    if findings.scale.cut is None:
        return NO_PASS_FAIL
    if (held_out := findings.context.held_out) is not None:
        findings = replace(findings, labels=only(findings.labels, held_out))
    found = findings.on_later_rows()
    false_pass, false_fail = found.false_pass_rate, found.false_fail_rate
    if isinstance(false_pass, Estimate) and isinstance(false_fail, Estimate):
        return ErrorRates(false_pass, false_fail)
    why = next(rate for rate in (false_pass, false_fail) if isinstance(rate, Undefined))
    return why if held_out is None else Undefined(f"among the held-out rows, {why.reason}")


def _draw(rate: Estimate, rng: np.random.Generator) -> Floats:
    """Draws with the rate's interval. A share's arcsine root is close to normal, near 0 too."""
    low, high = np.arcsin(np.sqrt([rate.low, rate.high]))
    return np.sin(rng.normal((low + high) / 2, (high - low) / (2 * _Z), DRAWS)) ** 2


def corrected_pass_rate(
    panel: Codes, rates: ErrorRates, groups: Ints | None = None
) -> Estimate | Undefined:
    """The share of the rows with a verdict that labels would pass (Rogan and Gladen, 1978).

    The interval is its spread over draws of both error rates and of the panel's own pass rate. It
    assumes that the panel errs on these rows as it did on the labelled ones.
    """
    n_pass, n_fail = (int(np.count_nonzero(panel == kind)) for kind in (PASS, FAIL))
    if not n_pass + n_fail:
        return Undefined("no row has a verdict")
    rng = np.random.default_rng(0)
    false_pass, false_fail = _draw(rates.false_pass_rate, rng), _draw(rates.false_fail_rate, rng)
    skill = 1 - false_pass - false_fail
    likely_skill = 1 - rates.false_pass_rate.value - rates.false_fail_rate.value
    if min(likely_skill, np.quantile(skill, 0.025)) < _LEAST_J:
        return NEAR_CHANCE
    rows = np.flatnonzero(decided(panel))
    effect = effect_of(panel[rows].astype(float), groups_at(groups, rows))
    draws = (rng.beta(n_pass / effect + 0.5, n_fail / effect + 0.5, DRAWS) - false_pass) / skill
    if np.mean((draws >= 0) & (draws <= 1)) < 0.005:
        return _OUT_OF_REACH
    value = (n_pass / (n_pass + n_fail) - rates.false_pass_rate.value) / likely_skill
    return summarise(draws.clip(0, 1), n_pass + n_fail, NO_LABELS, min(max(value, 0.0), 1.0))
