"""Labels and verdicts as numbers, whose mean is quality."""

from dataclasses import dataclass, replace
from enum import StrEnum

import numpy as np

from kappalab.calc.codes import NONE, Codes, Mask, decided
from kappalab.calc.estimation.matrices import Floats, Ints
from kappalab.calc.estimation.patterns import complete, is_complete
from kappalab.calc.findings import Findings
from kappalab.domain import InputError, Scale


class Unit(StrEnum):
    PASS_RATE = "pass_rate"
    MEAN_GRADE = "mean_grade"
    WIN_RATE = "win_rate"  # of side A, where a tie counts half


@dataclass(frozen=True)
class Measure:
    unit: Unit
    values: tuple[float, ...]  # of each code

    @property
    def low(self) -> float:
        return min(self.values)

    @property
    def span(self) -> float:
        return max(self.values) - self.low

    @property
    def step(self) -> float:
        """The usual size of an error."""
        return self.span / (len(self.values) - 1) if self.unit is Unit.MEAN_GRADE else 1.0

    def of(self, codes: Codes) -> Floats:
        """NaN where there is no value."""
        return np.array([*self.values, np.nan, np.nan])[codes]


def measure_of(scale: Scale) -> Measure:
    """Grades that are not numbers count 1, 2, 3 and so on."""
    if scale.is_classes:
        raise InputError(
            "Classes have no order, so they say nothing of better and worse. Use a check with "
            "pass/fail, grades or pairs."
        )
    if scale.is_pairwise:
        return Measure(Unit.WIN_RATE, (1.0, 0.5, 0.0))
    if (cut := scale.cut) is not None:
        return Measure(Unit.PASS_RATE, tuple(float(code >= cut) for code in range(scale.size)))
    try:
        values = tuple(map(float, scale.values))
    except ValueError:
        values = ()
    if not values or not np.isfinite(values).all() or (np.diff(values) <= 0).any():
        values = tuple(map(float, range(1, scale.size + 1)))
    return Measure(Unit.MEAN_GRADE, values)


@dataclass(frozen=True, eq=False)
class Sample:
    measure: Measure
    labels: Floats
    judged: Floats  # by the panel
    guesses: Floats  # of the labels, for every row, from verdicts that no label had a part in
    weights: Floats  # how many rows each labelled one stands for, up to a factor
    clusters: Ints  # from 0; the rows of one are not independent
    is_silent: Mask  # the panel was asked, and gave no verdict
    is_open: Mask  # to a label
    is_tied: Mask  # among reviewers, so that it takes a ruling and not another label

    def with_other_side(self) -> "Sample":
        """Of pairs: the rows of side A, and then the same rows as side B sees them."""
        labels, judged, guesses = (
            np.concatenate([own, 1 - own]) for own in (self.labels, self.judged, self.guesses)
        )
        weights, clusters = np.tile(self.weights, 2), np.tile(self.clusters, 2)
        masks = (np.tile(own, 2) for own in (self.is_silent, self.is_open, self.is_tied))
        return Sample(self.measure, labels, judged, guesses, weights, clusters, *masks)

    def gaps(self, otherwise: Floats) -> "Sample":
        """With each verdict less its label in the label's place. A judged mean takes a row with no
        verdict to be like the others, so `otherwise` has that mean for each row."""
        judged = np.where(self.is_silent, otherwise, self.judged)
        return replace(self, labels=judged - self.labels, guesses=np.zeros(len(self.labels)))


def _guesses(findings: Findings, measure: Measure) -> Floats:
    """The mean of the judges that have seen every row. One that saw mainly the labelled rows would
    make them look like the rest."""
    total = np.zeros(len(findings.labels))
    names = [name for name in findings.voters if name not in findings.context.learners]
    usable = [findings.verdicts[name] for name in names if is_complete(findings.verdicts[name])]
    if findings.context.settling and not findings.context.learners:
        usable += complete([findings.panel])  # it has what the judges that were passed over add
    for values in map(measure.of, usable):
        missing = np.isnan(values)
        total += np.where(missing, 0 if missing.all() else values[~missing].mean(), values)
    return total / max(len(usable), 1)


def clusters_of(n_rows: int, *links: Ints | None) -> Ints:
    """Rows that share a number in any of these are one cluster."""
    given = [np.unique(codes, return_inverse=True)[1] for codes in links if codes is not None]
    if len(given) < 2:
        return given[0] if given else np.arange(n_rows)
    from scipy.sparse import coo_array, csgraph

    one, other = given
    size = int(one.max() + other.max()) + 2
    graph = coo_array((np.ones(n_rows), (one, other + one.max() + 1)), (size, size))
    return np.unique(csgraph.connected_components(graph, False)[1][one], return_inverse=True)[1]


def sample_of(findings: Findings, items: Ints | None = None) -> Sample:
    measure, n_rows = measure_of(findings.scale), len(findings.labels)
    is_tied, uncounted = np.full(n_rows, False), findings.context.uncounted
    if findings.people:
        is_tied[findings.people.tied] = True
    is_open = ~decided(findings.labels) & ~is_tied
    return Sample(
        measure,
        measure.of(findings.labels),
        measure.of(findings.panel),
        _guesses(findings, measure),
        np.ones(n_rows) if findings.weights is None else findings.weights,
        clusters_of(n_rows, items, findings.groups),
        findings.panel == NONE,
        is_open if uncounted is None else is_open & ~uncounted,
        is_tied,
    )
