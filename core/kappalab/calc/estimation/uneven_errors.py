"""Where the panel's error rates depend on the kind of row, so that no one correction holds."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from kappalab.calc.agreement.slices import FALSE_FLAGS, FEWEST_TO_TEST, by_slice
from kappalab.calc.codes import FAIL, PASS, Codes, as_pass_fail, decided, only
from kappalab.calc.context import Slicing
from kappalab.calc.estimation.estimates import value_of
from kappalab.calc.findings import Findings

MOST_SHIFT = 0.1  # the share of the rows that may have moved to other slices, beyond noise


@dataclass(frozen=True)
class Spread:
    """An error rate where it is lowest and highest, of the slices with enough labels."""

    rate: str  # "false pass" or "false fail"
    low: float
    low_on: str
    high: float
    high_on: str


@dataclass(frozen=True)
class Uneven:
    by: str
    spreads: tuple[Spread, ...]
    shares: Mapping[str, float]  # of the calibrated rows in each slice; empty if not categories


def shares_of(slicing: Slicing, panel: Codes) -> dict[str, float]:
    """Of the rows with a verdict."""
    codes = slicing.codes[decided(panel)]
    return {
        slicing.names[c]: n / len(codes) for c, n in enumerate(np.bincount(codes).tolist()) if n
    }


def _spread(findings: Findings, slicing: Slicing, label: int, level: float) -> Spread | None:
    """Among the rows with one label, agreement is 1 less that label's error rate."""
    panel, labels = (as_pass_fail(c, findings.scale) for c in (findings.panel, findings.labels))
    labels = only(labels, labels == label)
    weights, groups = findings.weights, findings.groups
    parts = by_slice(panel, labels, slicing.codes, weights, slicing.row_of, level, groups=groups)
    if not any(part.flag for part in parts):
        return None
    rates = sorted(
        (1 - agreement, slicing.names[part.code])
        for part in parts
        if part.n_labeled >= FEWEST_TO_TEST
        and (agreement := value_of(part.figures.agreement)) is not None
    )
    return Spread("false pass" if label == FAIL else "false fail", *rates[0], *rates[-1])


def uneven_errors(findings: Findings, categories: Mapping[str, Slicing]) -> list[Uneven]:
    """The check's own slicings and these `categories`, where an error rate differs beyond chance.

    Each rate has the test of `by_slice`, with its level shared out among the rates and slicings
    (Bonferroni). Agreement would not do: it differs wherever the true pass rate does.
    """
    slicings, found = {**findings.context.slicings, **categories}, []
    for by, slicing in sorted(slicings.items()):
        level = FALSE_FLAGS / (2 * len(slicings))
        spreads = (_spread(findings, slicing, label, level) for label in (FAIL, PASS))
        if differing := tuple(filter(None, spreads)):
            shares = shares_of(slicing, findings.panel) if by in categories else {}
            found.append(Uneven(by, differing, shares))
    return found


def is_other_mix(before: Mapping[str, float], slicing: Slicing, panel: Codes) -> bool:
    """By the total variation distance, less what two standard errors in each slice would give."""
    now, n_rows = shares_of(slicing, panel), np.count_nonzero(decided(panel))
    if not n_rows:
        return False
    old, new = np.array([(before.get(name, 0), now.get(name, 0)) for name in {*before, *now}]).T
    beyond_noise = np.abs(new - old) - 2 * np.sqrt(old * (1 - old) / n_rows)
    return bool(beyond_noise.clip(0).sum() / 2 > MOST_SHIFT)
