"""What a run found: the verdicts counted, and the pass rate with and without correction."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from kappalab.calc.agreement.cautions import passed_over, swayed
from kappalab.calc.agreement.settling import HALF_SETTLED
from kappalab.calc.codes import NONE, PENDING, Codes, as_pass_fail, decided
from kappalab.calc.estimation.correction import ErrorRates, corrected_pass_rate
from kappalab.calc.estimation.estimates import NO_PASS_FAIL, json_of
from kappalab.calc.findings import Findings
from kappalab.domain import PASS_FAIL, Estimate, Scale, Undefined
from kappalab.phrases import counted, quoted
from kappalab.report.sections import sides
from kappalab.report.tables import Table, as_fail_title, judge_title, whole_percent
from kappalab.report.wording import decimal, interval, percent, with_interval

_NUMBER = re.compile(r"-?\d+(\.\d+)?")
_ASSUMPTION = (
    "The correction assumes that the panel errs on these rows as it did on the labelled ones. "
    "It may not on another model's output, or another kind of input."
)


def value_counts(codes: Codes, scale: Scale) -> dict[str, int]:
    counts = np.bincount(codes[decided(codes)], minlength=scale.size)
    return dict(zip(scale.values, counts.tolist(), strict=True))


def _has_numbers(scale: Scale) -> bool:
    return scale.is_graded and all(map(_NUMBER.fullmatch, scale.values))


def mean_grade(codes: Codes, scale: Scale) -> float | None:
    """Where the grades are numbers, and some row has one."""
    if not _has_numbers(scale) or not decided(codes).any():
        return None
    return float(np.array(scale.values, float)[codes[decided(codes)]].mean())


@dataclass(frozen=True, eq=False)
class RunSummary:
    findings: Findings
    rates: ErrorRates | Undefined
    known: Sequence[str] = ()  # the warnings that the check file carries
    origin: str = ""  # where its calibration was measured

    def _verdicts(self, judge: str | None) -> Codes:
        """All that there are, to be counted, where rates would be taken from fewer."""
        if settling := self.findings.context.settling:
            return settling.verdicts[judge] if judge else settling.panel
        return self.findings.of(judge)

    def _counts(self, judge: str | None = None) -> dict[str, Any]:
        verdicts, scale, n_not_asked = self._verdicts(judge), self.findings.scale, 0
        if judge and (settling := self.findings.context.settling):
            n_not_asked = int(np.count_nonzero(settling.not_needed.get(judge, ())))
        is_fair = not self.findings.is_partial(judge)
        n_fail, n_pass = value_counts(as_pass_fail(verdicts, scale), PASS_FAIL).values()
        counts: dict[str, Any] = {
            "n_pass": None if scale.cut is None else n_pass,
            "n_fail": None if scale.cut is None else n_fail,
            "n_no_verdict": int(np.count_nonzero(verdicts == NONE)),
            "n_pending": int(np.count_nonzero(verdicts == PENDING)) - n_not_asked,
            "n_not_asked": n_not_asked,
            "n_no_verdict_as_fail": int(np.count_nonzero(self.findings.as_fail(judge))),
            "pass_rate": n_pass / (n_pass + n_fail) if n_pass + n_fail and is_fair else None,
            "values": value_counts(verdicts, scale),
        }
        if _has_numbers(scale):
            counts["mean_grade"] = mean_grade(verdicts, scale) if is_fair else None
        if self.findings.biases:
            counts["bias"] = self.findings.biases[judge].to_dict()
        return counts

    @property
    def warnings(self) -> list[str]:
        found = [*self.known, *self.findings.as_fail_caution]
        found += passed_over(self.findings.context.settling)
        found += [said for said in swayed(self.findings.biases) if said not in found]
        learners = self.findings.context.learners
        if learners and not decided(self.findings.labels).any():
            found.append(
                f"These rows have no labels to learn from, so {quoted(learners)} can give no "
                "verdict. Label some, and use `calibrate`."
            )
        return found

    @property
    def corrected(self) -> Estimate | Undefined:
        if (scale := self.findings.scale).cut is None:
            return NO_PASS_FAIL
        if isinstance(self.rates, Undefined):
            return self.rates
        if self.findings.is_partial(None):
            return HALF_SETTLED
        panel = as_pass_fail(self.findings.panel, scale)
        return corrected_pass_rate(panel, self.rates, self.findings.groups)

    @property
    def headline(self) -> str:
        if self.findings.scale.cut is None:
            return "These are the verdicts as given, not corrected for the panel's errors."
        if isinstance(found := self.corrected, Undefined):
            return f"The pass rate cannot be corrected for the panel's errors: {found.reason}."
        return (
            f"The panel passes {percent(self._counts()['pass_rate'])} of the "
            f"{counted(found.n_rows, 'row')} with a verdict. Corrected for its known errors, the "
            f"pass rate is {percent(found.value)} "
            f"(95% interval {interval(found, percent)})."
        )

    @property
    def _assumed(self) -> list[str]:
        return [_ASSUMPTION] if isinstance(self.corrected, Estimate) else []

    @property
    def correction(self) -> str:
        return " ".join([self.headline, *self._assumed])

    @property
    def basis(self) -> str:
        until = "That stands until there are enough labels here."
        stands = [until] if isinstance(self.rates, ErrorRates) else []
        return " ".join([self.origin, *stands, *self._assumed])

    def _figures(self, judge: str | None) -> list[tuple[str, str]]:
        """Each with its title. Not a mapping, since a value may have any name."""
        findings, counts = self.findings, self._counts(judge)
        scale, missing = findings.scale, [("No verdict", counts["n_no_verdict"])]
        numbers = [] if scale.is_pass_fail else list(counts["values"].items())
        if scale.cut is not None:
            since = "" if scale.is_pass_fail else f" (from {scale.pass_from} up)"
            numbers += [(f"Pass{since}", counts["n_pass"]), ("Fail", counts["n_fail"])]
        missing.append(("Pending", counts["n_pending"]))
        if findings.as_fail_caution:
            missing = [missing[1], (as_fail_title(scale), counts["n_no_verdict_as_fail"])]
        if findings.context.settling:
            missing.append(("Not asked", counts["n_not_asked"]))
        figures = [(title, f"{number:,}") for title, number in numbers + missing]
        if "mean_grade" in counts:
            figures.append(("Mean grade", decimal(counts["mean_grade"])))
        if any(bias.n_both_orders for bias in findings.biases.values()):
            flips = with_interval(sides.flips(findings.biases[judge]), whole_percent)
            figures.append(("Flips when swapped", flips))
        return figures

    def table(self) -> Table:
        """A line for each judge; but for each value, on a scale that may have a hundred."""
        findings = self.findings
        titles = {name: judge_title(findings, name) for name in findings.verdicts}
        if findings.scale.is_pass_fail:
            return [
                {"Judge": title} | dict(self._figures(judge))
                for judge, title in ({None: "Panel"} | titles).items()
            ]
        columns = {"The panel": self._figures(None)} if len(titles) > 1 else {}
        columns |= {title: self._figures(judge) for judge, title in titles.items()}
        return [
            {"Rows judged": line[0][0]} | dict(zip(columns, (n for _, n in line), strict=True))
            for line in zip(*columns.values(), strict=True)
        ]

    def classes(self) -> dict[str, Any]:
        """The keys that a segment adds."""
        panel, values = self._verdicts(None), self.findings.scale.values
        counts = np.bincount(panel[decided(panel)], minlength=len(values)).tolist()
        by_class = dict(zip(values, counts, strict=True))
        return {"classes": by_class, "n_no_class": len(panel) - sum(counts)}

    def to_dict(self) -> dict[str, Any]:
        found = self.corrected
        return {
            "n_rows": len(self.findings.panel),
            **self._counts(),
            "corrected_pass_rate": json_of(found),
            "correction_assumes": _ASSUMPTION if isinstance(found, Estimate) else None,
            "why_not_corrected": found.reason if isinstance(found, Undefined) else None,
            "judges": {name: self._counts(name) for name in self.findings.verdicts},
            "warnings": self.warnings,
        }
