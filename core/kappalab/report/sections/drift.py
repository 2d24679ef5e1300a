"""What has changed since an earlier report, going by the JSON of both."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import BaseModel, Field, ValidationError

from kappalab.calc.calibration import Calibration
from kappalab.calc.codes import Codes, decided
from kappalab.calc.deciding import noise, trace
from kappalab.calc.estimation.estimates import weights_at
from kappalab.calc.estimation.grouping import groups_at
from kappalab.calc.findings import Findings
from kappalab.domain import PASS_FAIL, Check, InputError, Scale, ScaleKind
from kappalab.phrases import shortened
from kappalab.report.sections.provenance import about_scale
from kappalab.report.tables import Table
from kappalab.report.wording import UNDEFINED
from kappalab.scales import spelt

_RATES = ("kappa", "agreement", "false_pass_rate", "false_fail_rate", "pass_rate")
_MISSING = ("n_no_verdict", "n_no_verdict_as_fail")
_YES_NO = {True: "yes", False: "no"}

_Count = Annotated[int, Field(ge=0, le=10**12)]
_PValues = dict[tuple[str | None, str], float]  # by judge and figure


class _Estimate(BaseModel):
    value: float
    low: float = Field(0, ge=-1, le=1)
    high: float = Field(0, ge=-1, le=1)


class _Figures(BaseModel):
    n_labeled: _Count
    kappa: float | None
    agreement: float | None
    false_pass_rate: float | None = None
    false_fail_rate: float | None = None
    confusion: list[list[_Count]] = []  # format 1 has only the next four
    true_pass: _Count | None = 0
    false_pass: _Count | None = 0
    false_fail: _Count | None = 0
    true_fail: _Count | None = 0
    n_no_verdict: _Count | None = None
    n_no_verdict_as_fail: _Count | None = None
    whole_table: dict[str, _Estimate | None] = {}

    def read(self, figure: str) -> float | None:
        """As the gate does: the whole table's value, where there is one."""
        estimate = self.whole_table.get(figure)
        return estimate.value if estimate else getattr(self, figure, None)

    @property
    def matrix(self) -> Sequence[Sequence[int | None]]:
        quarters = [[self.true_fail, self.false_pass], [self.false_fail, self.true_pass]]
        return self.confusion or quarters

    def has_matrix(self, scale: Scale) -> bool:
        lines = self.matrix
        return {len(lines), *map(len, lines)} == {scale.size} and all(None not in n for n in lines)

    def sampled(self, figure: str, scale: Scale, effect: float) -> tuple[float, float]:
        """A figure that is defined, with its variance as a sample of rows like these.

        The whole table's interval has no width once every row is labelled, and the plain counts
        know nothing of a queue, so the wider of the two is taken.
        """
        value, n_rows = self.read(figure) or 0, self.n_labeled
        if figure in _MISSING:
            n_rows += self.n_no_verdict or 0
            value /= max(1, n_rows)
        if figure in noise.FIGURES:
            variance = noise.of_matrix(np.array(self.matrix, float), scale)[figure]
        else:
            variance = noise.of_share(min(max(value, 0), 1), n_rows)
        variance *= effect
        if found := self.whole_table.get(figure):
            variance = max(variance, noise.of_whole_table(found.low, found.high))
        return value, variance


class _Trace(BaseModel):
    labels: str
    panel: str
    judges: dict[str, str]


class _Scale(BaseModel):
    kind: ScaleKind = PASS_FAIL.kind
    values: tuple[str, ...] = PASS_FAIL.values
    pass_from: str | None = None


class EarlierReport(_Figures):
    scale: _Scale = _Scale()  # format 1 has only pass/fail
    judges: dict[str, _Figures]
    aggregate: str | None = None
    advisers: list[str] = []
    trace: _Trace | None = None
    about: dict[str, Any] = {}  # a report has it, the output of --json has not

    def of(self, judge: str | None) -> _Figures | None:
        return self if judge is None else self.judges.get(judge)

    def require_fit(self, scale: Scale) -> None:
        earlier = Scale(self.scale.kind, self.scale.values)
        if earlier != Scale(scale.kind, scale.values):
            was, now = (shortened(spelt(each), 80) for each in (earlier, scale))
            raise InputError(
                f'The baseline is on the scale "{was}", and this check on "{now}". Give a baseline '
                "on the same scale, or make a new one with --report earlier.json."
            )
        if not all(figures.has_matrix(scale) for figures in (self, *self.judges.values())):
            raise InputError(
                f'The baseline\'s "confusion" is damaged: it must have {scale.size} rows of '
                f"{scale.size} counts. Make a new baseline with --report earlier.json."
            )


def read_baseline(given: Path | Mapping[str, Any]) -> EarlierReport:
    title = f'Baseline "{given}"' if isinstance(given, Path) else "The baseline"
    cure = "Give the JSON of one check, from `kappalab calibrate --report earlier.json` or --json."
    try:
        # From bytes, json finds the encoding: PowerShell's > writes UTF-16.
        content = json.loads(given.read_bytes()) if isinstance(given, Path) else given
        return EarlierReport.model_validate(content)
    except OSError as error:
        raise InputError(f"{title} cannot be read: {error.strerror}. {cure}") from None
    except (ValueError, RecursionError) as error:
        faults = error.errors() if isinstance(error, ValidationError) else []
        if faults and all("confusion" in fault["loc"] for fault in faults):
            raise InputError(f'{title} has a "confusion" that is damaged. {cure}') from None
        raise InputError(f"{title} holds no calibration. {cure}") from None


@dataclass(frozen=True)
class FigureChange:
    judge: str | None  # None for the panel
    figure: str
    before: float | None
    now: float | None
    p_value: float | None = None  # None where there is no test

    @property
    def title(self) -> str:
        return f"{self.judge or 'Panel'}: {self.figure}"

    @property
    def change(self) -> float | None:
        return None if self.before is None or self.now is None else self.now - self.before

    @property
    def moved(self) -> bool:
        """By enough to show, or from or to undefined."""
        return self.before != self.now if self.change is None else bool(round(self.change, 3))

    @property
    def is_beyond_noise(self) -> bool:
        return self.p_value is not None and self.p_value <= noise.FALSE_ALARMS

    def to_dict(self) -> dict[str, Any]:
        keys = ("judge", "figure", "before", "now", "change")
        return {key: getattr(self, key) for key in keys}

    def line(self) -> dict[str, str]:
        def spell(value: float | None, sign: str = "") -> str:
            digits = 3 if self.figure in _RATES else 0
            return UNDEFINED if value is None else f"{value:{sign},.{digits}f}"

        return {
            "Figure": self.title,
            "Before": spell(self.before),
            "Now": spell(self.now),
            "Change": spell(self.change, "+"),
            "Beyond noise": UNDEFINED if self.p_value is None else _YES_NO[self.is_beyond_noise],
        }


@dataclass(frozen=True)
class Drift:
    figures: list[FigureChange]  # all that have moved
    settings: list[str]  # those that differ
    paired: bool  # whether the two were compared row by row

    @property
    def beyond_noise(self) -> list[FigureChange]:
        return [change for change in self.figures if change.is_beyond_noise]

    @property
    def summary(self) -> str:
        if drifted := self.beyond_noise:
            titles = ", ".join(change.title for change in drifted)
            said = [f"These figures have drifted since the baseline, beyond noise: {titles}."]
        elif self.figures:
            said = ["No figure has drifted since the baseline, beyond noise."]
        else:
            said = ["No figure has drifted since the baseline."]
        if self.figures and self.paired:
            said.append("The labels are the same, so the verdicts are compared row by row.")
        elif self.figures:
            said.append("The two are taken as separate samples, so a small change can be missed.")
        if self.settings:
            said.append(f"Changed in the check: {', '.join(self.settings)}.")
        return " ".join(said)

    def table(self) -> Table:
        return [change.line() for change in self.figures]

    def to_dict(self) -> dict[str, Any]:
        return {
            "figures": [change.to_dict() for change in self.figures],
            "settings": self.settings,
            "drifted": bool(self.beyond_noise),
            "beyond_noise": [c.to_dict() | {"p_value": c.p_value} for c in self.beyond_noise],
            "paired": self.paired,
        }


def _figures(before: EarlierReport, now: EarlierReport) -> Iterator[FigureChange]:
    # From another grade up, a pass is another thing.
    rates = _RATES if before.scale.pass_from == now.scale.pass_from else _RATES[:2]
    for figure in (*rates, "n_labeled", "n_no_verdict"):
        yield FigureChange(None, figure, before.read(figure), now.read(figure))
    if (n_as_fail := before.n_no_verdict_as_fail) is not None:  # format 1 does not count them
        yield FigureChange(None, "n_no_verdict_as_fail", n_as_fail, now.n_no_verdict_as_fail)
    if len(names := before.judges | now.judges) > 1:
        for name in names:
            kappas = (
                s.judges[name].read("kappa") if name in s.judges else None for s in (before, now)
            )
            yield FigureChange(name, "kappa", *kappas)


def _settings(
    before: EarlierReport, now: EarlierReport, check: Check, mapped: Sequence[str]
) -> list[str]:
    """A report tells of them all; the output of --json, only of the judges' names and aggregate."""
    panel = check.panel
    present = {
        "criterion": check.criterion,
        "prompt": panel.prompt,
        "columns": list(panel.columns),
        "judges": list(panel.judges if before.about else now.judges),
        "aggregate": panel.aggregate,
        "advisers": now.advisers,
        "no_verdict": panel.no_verdict,
        "pass_from": [now.scale.pass_from],
        **about_scale(check.panel, mapped),
    }
    earlier: dict[str, object] = {"judges": list(before.judges), "aggregate": before.aggregate}
    earlier = earlier | {"advisers": before.advisers, "pass_from": [before.scale.pass_from]}
    earlier = earlier | before.about
    return [name for name, value in present.items() if earlier.get(name) not in (None, value)]


def _paired(before: EarlierReport, now: EarlierReport, findings: Findings) -> _PValues:
    """Empty unless the two have the same labels."""
    if not before.trace or not now.trace or before.trace.labels != now.trace.labels:
        return {}
    rows = np.flatnonzero(decided(findings.labels))
    labels, weights = findings.labels[rows], weights_at(findings.weights, rows)
    packed: dict[str | None, str] = {None: before.trace.panel}
    packed.update(before.trace.judges.items())
    present: dict[str | None, Codes] = {None: findings.panel}
    present.update(findings.verdicts.items())
    try:
        earlier = {
            judge: trace.unpacked(text, len(rows), findings.scale) for judge, text in packed.items()
        }
    except ValueError:
        raise InputError('The baseline\'s "trace" is damaged. Take that key out.') from None
    return {
        (judge, figure): p_value
        for judge in earlier.keys() & present.keys()
        for figure, p_value in noise.paired(
            earlier[judge],
            present[judge][rows],
            labels,
            weights,
            findings.scale,
            groups_at(findings.groups, rows),
        ).items()
    }


def _p_value(
    change: FigureChange,
    before: EarlierReport,
    now: EarlierReport,
    paired: _PValues,
    findings: Findings,
) -> float | None:
    """None for the number of labels, and for a figure that is undefined on either side."""
    one, other = before.of(change.judge), now.of(change.judge)
    if one is None or other is None or change.change is None or change.figure == "n_labeled":
        return None
    if (change.judge, change.figure) in paired:
        return paired[change.judge, change.figure]
    # The baseline does not have its groups, so they are taken to be like the present ones.
    effects = noise.effects(
        findings.of(change.judge), findings.labels, findings.groups, findings.scale
    )
    effect = effects.get(change.figure, 1)
    (old, old_variance), (new, new_variance) = (
        s.sampled(change.figure, findings.scale, effect) for s in (one, other)
    )
    return noise.unpaired(new - old, (old_variance, new_variance))


def drift(before: EarlierReport, calibration: Calibration, check: Check) -> Drift:
    before.require_fit(calibration.scale)
    now = EarlierReport.model_validate(calibration.to_dict())
    paired = _paired(before, now, calibration.findings)
    changes = list(_figures(before, now))
    tests = {
        c: p
        for c in changes
        if (p := _p_value(c, before, now, paired, calibration.findings)) is not None
    }
    adjusted = dict(zip(tests, noise.holm(list(tests.values())), strict=True))
    moved = [replace(c, p_value=adjusted.get(c)) for c in changes if c.moved]
    return Drift(
        moved, _settings(before, now, check, calibration.findings.context.mapped), bool(paired)
    )
