"""Verdicts in place of the labels that nobody gave, where they are seldom wrong."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from kappalab.calc.agreement.cautions import FEW_OF_A_KIND, KAPPA_NEAR_ZERO
from kappalab.calc.codes import FAIL, NONE, PASS, Codes, Mask, decided, only
from kappalab.calc.deciding.advice import FEWEST_LABELS
from kappalab.calc.estimation.estimates import ALL_ALIKE, summarise
from kappalab.calc.estimation.grouped_table import most_on_table
from kappalab.calc.estimation.grouping import design_effects, wider
from kappalab.calc.estimation.matrices import Floats, Ints, costs_on, kappa_of, ratio
from kappalab.calc.estimation.pattern_model import TAIL, draw_tables, expected_passes
from kappalab.calc.estimation.patterns import Patterns, complete, find_patterns, is_complete
from kappalab.domain import PASS_FAIL, Estimate, Undefined
from kappalab.phrases import counted

MOST_ERROR = 0.2  # a verdict that is more likely than this to be wrong is left out


@dataclass(frozen=True, eq=False)
class Annotation:
    values: Codes  # NONE where the row has a label, or is left empty
    errors: Floats  # each value's chance of differing from the label; NaN with no value
    error: Estimate | Undefined  # the share of the values that are wrong
    n_open: int  # rows that could have been filled
    n_labels: int

    def count(self, value: int) -> int:
        return int(np.count_nonzero(self.values == value))


def firm_verdicts(verdicts: Codes, scores: Floats, threshold: float) -> Codes:
    """A score judge's verdicts on the half of each side that lies further from its threshold."""
    firm, distance = np.full(len(verdicts), NONE, np.int8), np.abs(scores - threshold)
    for side in (PASS, FAIL):
        if (rows := (verdicts == side) & np.isfinite(distance)).any():
            firm[rows & (distance >= np.median(distance[rows]))] = side
    return firm


def _lack(verdicts: Codes, labels: Codes) -> str | None:
    if not is_complete(verdicts):
        return "some rows are not judged yet. Run the judges on every row first"
    behind = labels[decided(verdicts) & decided(labels)]
    if len(behind) < FEWEST_LABELS:
        return (
            f"its errors cannot be told from {counted(len(behind), 'label')}. "
            f"Label at least {FEWEST_LABELS} rows that have its verdict"
        )
    for word, kind in (("pass", PASS), ("fail", FAIL)):
        if (number := np.count_nonzero(behind == kind)) < FEW_OF_A_KIND:
            return f"hardly any labels are {word} ({number}). Label until {FEW_OF_A_KIND} are"
    return None


def _share_wrong(patterns: Patterns, values: Codes, matrices: Floats) -> Floats:
    """Draws of it on the unlabelled rows, from draws of the matrix of `values` on all rows."""
    known = patterns.n_fail @ (values == PASS) + patterns.n_pass @ (values == FAIL)
    wrong = matrices[:, FAIL, PASS] + matrices[:, PASS, FAIL] - known
    return ratio(wrong, np.asarray(patterns.n_unlabelled @ decided(values)))


def annotate(
    verdicts: Codes,
    labels: Codes,
    others: Iterable[Codes],
    is_open: Mask,
    groups: Ints | None = None,
) -> Annotation | Undefined:
    """Fill the open rows with `verdicts`, where `pattern_model` expects them to be right.

    `others` are all further verdicts that tell of a row's label, or that rows were chosen by. It
    assumes what the whole-table estimates do.
    """
    if lack := _lack(verdicts, labels):
        return Undefined(lack)
    patterns = find_patterns([verdicts, *complete(others)], labels)
    said = patterns.verdicts[0]
    passes = ratio(expected_passes(patterns) - patterns.n_pass, patterns.n_unlabelled)
    errors = np.where(said == PASS, 1 - passes, passes)
    values = only(said, errors <= MOST_ERROR)
    of_all, of_values = draw_tables(patterns, np.array([said, values]))

    n_labels = int(np.count_nonzero(decided(verdicts) & decided(labels)))
    kappa = summarise(kappa_of(of_all, costs_on(PASS_FAIL)), n_labels, ALL_ALIKE, tail=TAIL)
    most = None if groups is None else most_on_table(labels, groups)
    kappa = wider(kappa, design_effects(verdicts, labels, groups, PASS_FAIL, most)[0], -1, 1)
    # Of such a judge's patterns, those that look safe are mostly lucky.
    if isinstance(kappa, Undefined) or kappa.low < KAPPA_NEAR_ZERO:
        return Undefined(
            f"its kappa may be under {KAPPA_NEAR_ZERO}, hardly better than chance. Label more "
            "rows, or choose another judge"
        )
    by_row = only(values[patterns.of_row], is_open)
    unfilled = Undefined("no row is filled")
    draws = _share_wrong(patterns, values, of_values)
    _, effect, *_ = design_effects(values[patterns.of_row], labels, groups, PASS_FAIL, most)
    error = wider(summarise(draws, n_labels, unfilled, tail=TAIL), effect, 0, 1)
    return Annotation(
        values=by_row,
        errors=np.where(decided(by_row), errors[patterns.of_row], np.nan),
        error=error if decided(by_row).any() else unfilled,
        n_open=int(np.count_nonzero(is_open)),
        n_labels=n_labels,
    )
