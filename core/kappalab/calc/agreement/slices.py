"""Figures for parts of the table, and which parts differ beyond chance."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property, partial
from typing import Any

import numpy as np

from kappalab.calc.agreement.leanings import share
from kappalab.calc.codes import Codes, Mask, decided
from kappalab.calc.estimation.estimates import NO_PASS_FAIL, Estimates, json_of, weights_at
from kappalab.calc.estimation.grouping import groups_at, likeness, most_effect, on_grouped_rows
from kappalab.calc.estimation.matrices import Floats, Ints
from kappalab.domain import PASS_FAIL, Estimate, Scale, Undefined

NO_SLICE = -1
FALSE_FLAGS = 0.05  # the chance of any flag where no slice differs
FEWEST_TO_TEST = 5
_UNLABELLED = Undefined("none of its rows is labelled")


class Gap(StrEnum):
    WORSE = "worse"
    BETTER = "better"


@dataclass(frozen=True, eq=False)
class Slice:
    """Its intervals are drawn when first read: advice needs only the flag."""

    code: int
    n_rows: int
    n_labeled: int  # with a verdict
    flag: Gap | None  # its agreement against that of all other rows
    judged_pass_rate: float | None  # of all its rows with a verdict
    _draw_figures: Callable[[], Estimates] = field(repr=False)
    _draw_pass_rate: Callable[[], Estimate | Undefined] = field(repr=False)

    @cached_property
    def figures(self) -> Estimates:
        return self._draw_figures()

    @cached_property
    def pass_rate(self) -> Estimate | Undefined:
        """By its labels alone."""
        return self._draw_pass_rate()

    def to_dict(self) -> dict[str, Any]:
        return {
            "n_rows": self.n_rows,
            "n_labeled": self.n_labeled,
            "flag": self.flag,
            **{name: json_of(found) for name, found in vars(self.figures).items()},
            "pass_rate": json_of(self.pass_rate),
            "judged_pass_rate": self.judged_pass_rate,
        }


@dataclass(frozen=True)
class Bins:
    codes: Ints  # NO_SLICE where the number is missing
    ranges: tuple[tuple[float, float], ...]  # each bin's lowest and highest number


def quantile_bins(numbers: Floats, n_bins: int = 4) -> Bins:
    """Bins of about equal size. Equal numbers share a bin, so there may be fewer."""
    known = ~np.isnan(numbers)
    values, place, counts = np.unique(numbers[known], return_inverse=True, return_counts=True)
    middles = (np.cumsum(counts) - counts / 2) / max(counts.sum(), 1)
    quantiles = np.arange(len(values)) if len(values) <= n_bins else (middles * n_bins).astype(int)
    _, firsts, bin_of = np.unique(quantiles, return_index=True, return_inverse=True)
    codes = np.full(len(numbers), NO_SLICE, np.intp)
    codes[known] = bin_of[place]
    parts = np.split(values, firsts)[1:]
    return Bins(codes, tuple((float(part[0]), float(part[-1])) for part in parts))


def _flags(
    parts: Mapping[int, Ints],
    wrong: Floats,
    weights: Floats,
    groups: Ints | None,
    are_two_halves: bool,
    level: float,
) -> dict[int, Gap]:
    """Fisher's exact test of each part against the other rows, under Holm's correction.

    Weighted or grouped rows enter as the fewer plain rows that would be as precise (a design
    effect). A part that cuts across the groups loses nothing by them.
    """
    if not 0 < wrong.sum() < len(wrong):
        return {}
    from scipy.stats import fisher_exact  # slow to import

    rate = np.average(wrong, weights=weights)
    spread = (weights * (wrong - rate)) ** 2 / (rate * (1 - rate))
    weights = weights * weights.sum() / max(spread.sum(), (weights**2).sum())
    all_errors, all_rows = weights @ wrong, weights.sum()
    alike = 0 if groups is None else likeness(wrong, groups)

    def effect(part: Ints) -> float:
        if groups is None:
            return 1
        is_in = np.bincount(part, minlength=len(wrong))
        return 1 + alike * (most_effect(groups, is_in - is_in.mean()) - 1)

    tests = []
    for code, part in parts.items():
        if min(len(part), len(wrong) - len(part)) >= FEWEST_TO_TEST:
            errors, total = weights[part] @ wrong[part], weights[part].sum()
            amounts = np.array([[errors, total], [all_errors - errors, all_rows - total]])
            counts = np.rint(amounts / effect(part)).astype(int)
            counts[:, 1] -= counts[:, 0]
            gap = Gap.WORSE if errors / total > rate else Gap.BETTER
            tests.append((float(fisher_exact(counts).pvalue), code, gap))
    flags = {}
    for rank, (p_value, code, gap) in enumerate(sorted(tests)):
        # Two slices that make up the table are one comparison.
        if p_value * (1 if are_two_halves else len(tests) - rank) > level:
            break
        flags[code] = gap
    return flags


def _are_groups(codes: Ints, groups: Ints) -> bool:
    """Whether each slice lies within one group. What that group's rows have in common is then the
    slice's own trait, and no noise."""
    of_slice = np.zeros(codes.max(initial=0) + 1, np.intp)
    of_slice[codes] = groups
    return bool((of_slice[codes] == groups).all())


def by_slice(
    verdicts: Codes,
    labels: Codes,
    codes: Ints,
    weights: Floats | None = None,
    row_of: Ints | None = None,
    level: float = FALSE_FLAGS,
    scale: Scale = PASS_FAIL,
    groups: Ints | None = None,
) -> list[Slice]:
    """A `Slice` for each code that occurs, in rising order. A negative code is in no slice.

    There is a code for each row or, where a row can be in several slices, for each of `row_of`.
    It assumes that the labelled rows, once weighted, are a random sample.
    """
    row_of = np.arange(len(codes)) if row_of is None else row_of
    codes, row_of = codes[codes >= 0], row_of[codes >= 0]
    found, sizes = np.unique(codes, return_counts=True)
    if groups is not None and _are_groups(codes, groups[row_of]):
        groups = None

    def rows_by_slice(among: Mask) -> dict[int, Ints]:
        members = np.flatnonzero(among[row_of])
        members = members[np.argsort(codes[members], kind="stable")]
        starts = np.searchsorted(codes[members], found)
        return dict(zip(found.tolist(), np.split(row_of[members], starts)[1:], strict=True))

    usable = decided(verdicts) & decided(labels)
    rows, parts = np.flatnonzero(usable), rows_by_slice(usable)
    filled = [len(part) for part in parts.values() if len(part)]
    flags = _flags(
        {code: np.searchsorted(rows, part) for code, part in parts.items()},
        (verdicts[rows] != labels[rows]).astype(float),
        weights_at(weights, rows),
        groups_at(groups, rows),
        len(filled) == 2 and sum(filled) == len(rows),
        level,
    )
    labelled, judged = rows_by_slice(decided(labels)), _passed(verdicts[row_of], codes, scale)
    return [
        Slice(
            code,
            size,
            len(part),
            flags.get(code),
            judged.get(code),
            partial(
                on_grouped_rows,
                verdicts[part],
                labels[part],
                weights_at(weights, part),
                groups_at(groups, part),
                scale,
            ),
            partial(_pass_rate, labels, labelled[code], weights, groups, scale),
        )
        for (code, part), size in zip(parts.items(), sizes.tolist(), strict=True)
    ]


def _passed(verdicts: Codes, codes: Ints, scale: Scale) -> dict[int, float]:
    if scale.cut is None:
        return {}
    totals = np.bincount(codes[decided(verdicts)])
    passes = np.bincount(codes[verdicts >= scale.cut], minlength=len(totals))
    return {code: float(passes[code] / totals[code]) for code in np.flatnonzero(totals).tolist()}


def _pass_rate(
    labels: Codes, rows: Ints, weights: Floats | None, groups: Ints | None, scale: Scale
) -> Estimate | Undefined:
    """Of a slice's rows and of later ones like them, from those that are labelled."""
    if scale.cut is None:
        return NO_PASS_FAIL
    given, weights, groups = labels[rows], weights_at(weights, rows), groups_at(groups, rows)
    return share(given >= scale.cut, decided(given), weights, _UNLABELLED, groups)
