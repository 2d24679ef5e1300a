"""Verdicts held against labels: the one object behind the pages, CLI, API and report."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from itertools import combinations
from typing import Any

import numpy as np

from kappalab.calc.agreement.cautions import cautions, newer_rows, passed_over, swayed
from kappalab.calc.agreement.confusion import Confusion, Counts, counts_of
from kappalab.calc.choosing import tuning
from kappalab.calc.codes import NONE, PENDING, Codes, Mask, decided, only
from kappalab.calc.context import Context
from kappalab.calc.deciding import trace
from kappalab.calc.estimation.estimates import Estimates, interval_of, value_of
from kappalab.calc.estimation.grouping import design_effect, groups_at
from kappalab.calc.estimation.uneven_periods import unlabelled_periods
from kappalab.calc.findings import Findings
from kappalab.domain import PASS_FAIL, Aggregate, Scale


@dataclass(frozen=True)
class HeldOutUse:
    version: int  # of the prompt that the figure is for
    n_versions_read: int  # this one among them
    n_seen_before: int  # labelled held-out rows whose verdicts somebody had been shown


@dataclass(frozen=True)
class HeldOut:
    """The figures on labels that no choice has used, and how far they can be trusted."""

    n_labeled: int  # with the panel's verdict
    figures: Estimates
    use: HeldOutUse

    def to_dict(self) -> dict[str, Any]:
        return {
            "n_labeled": self.n_labeled,
            **{name: value_of(found) for name, found in vars(self.figures).items()},
            "kappa_interval": interval_of(self.figures.kappa),
            **asdict(self.use),
        }


@dataclass(frozen=True)
class Figures(Confusion):
    """One judge, or the panel, against the labels."""

    n_no_verdict: int  # labelled rows left out for want of a verdict
    n_pending: int  # labelled rows left out because they are not judged yet
    n_no_verdict_as_fail: int  # labelled rows that count as fails for want of a verdict

    def to_dict(self) -> dict[str, Any]:
        of_grades = ("kappa_unweighted", "within_one", "mean_gap", "spearman")
        return {
            "n_labeled": self.n_labeled,
            "agreement": self.agreement,
            "kappa": self.kappa,
            **{name: getattr(self, name) for name in of_grades if self.scale.is_graded},
            "confusion": list(map(list, self.confusion)),
            "true_pass": self.true_pass,
            "false_pass": self.false_pass,
            "false_fail": self.false_fail,
            "true_fail": self.true_fail,
            "false_pass_rate": self.false_pass_rate,
            "false_fail_rate": self.false_fail_rate,
            "n_no_verdict": self.n_no_verdict,
            "n_no_verdict_as_fail": self.n_no_verdict_as_fail,
            "n_pending": self.n_pending,
            "kappa_interval": list(self.kappa_interval) if self.kappa_interval else None,
        }


@dataclass(frozen=True)
class Calibration(Figures):
    """The panel's figures, and under `judges` those of each judge."""

    judges: Mapping[str, Figures]
    aggregate: Aggregate
    n_not_blind: int
    blind: Confusion = field(repr=False)  # the panel on the blind labels alone
    findings: Findings = field(repr=False, compare=False)
    n_examples: int = 0  # labelled rows left out because the prompt has them
    n_set_aside: int = 0  # rows that changed after they were labelled
    held_out: HeldOut | None = None  # only where its being read has been recorded

    @cached_property
    def working(self) -> "Calibration":
        """The same without the held-out labels."""
        findings = self.findings.working
        return self if findings is self.findings else _calibration(findings)

    @property
    def n_held_out(self) -> int:
        """Labels, whether or not they have a verdict."""
        return int(np.count_nonzero(self.findings.labels != self.findings.working.labels))

    @property
    def n_to_label(self) -> int:
        """The rows on which a label could still be given. An example has one already."""
        return int(np.count_nonzero(~decided(self.findings.labels))) - self.n_examples

    @property
    def can_label(self) -> bool:
        """A row on which the reviewers tie takes a ruling, and not another label."""
        people = self.findings.people
        return self.n_to_label > (people.n_ties if people else 0)

    @property
    def warnings(self) -> list[str]:
        context, labels = self.findings.context, self.findings.labels
        behind = newer_rows(context.since, labels) or unlabelled_periods(context.strata, labels)
        if not self.judges:
            return [*context.warnings, *behind]
        learners = [name for name in context.learners if self.judges[name].n_labeled]
        columns, can_label = {*context.recorded} - {*context.scores}, self.can_label
        missing = self.n_no_verdict, self.n_pending
        return [
            *context.warnings,
            *cautions(self, self.judges, *missing, learners, columns, can_label),
            *passed_over(context.settling),
            *swayed(self.findings.biases),
            *self.findings.as_fail_caution,
            *tuning.caution(context.tuning, labels, can_label),
            *behind,
        ]

    def to_dict(self) -> dict[str, Any]:
        picked = self.findings.context.hand_picked
        return super().to_dict() | {
            **self.findings.to_dict(),
            "judges": {
                name: figures.to_dict() | self.findings.judge_to_dict(name)
                for name, figures in self.judges.items()
            },
            "scale": {
                "kind": self.scale.kind.value,
                "values": list(self.scale.values),
                "pass_from": self.scale.pass_from,
            },
            "aggregate": self.aggregate.value,
            "advisers": list(self.findings.context.advisers),
            "n_not_blind": self.n_not_blind,
            "kappa_blind": self.blind.kappa,
            "n_examples": self.n_examples,
            "n_hand_picked": picked.n_labels if picked else 0,
            "n_set_aside": self.n_set_aside,
            "held_out": self.held_out and self.held_out.to_dict(),
            "warnings": self.warnings,
            "trace": trace.to_dict(self.findings),
        }


def _counts(
    verdicts: Codes, labels: Codes, as_fail: Mask, scale: Scale
) -> tuple[Counts, Scale, int, int, int]:
    missing = int(np.count_nonzero(verdicts == NONE)), int(np.count_nonzero(verdicts == PENDING))
    return counts_of(verdicts, labels, scale), scale, *missing, int(np.count_nonzero(as_fail))


def calibrate(
    verdicts: Mapping[str, Codes],
    labels: Codes,
    aggregate: Aggregate,
    not_blind: Mask | None = None,
    context: Context | None = None,
) -> Calibration:
    context = context or Context()
    if settling := context.settling:
        verdicts = {name: settling.fair(name, codes) for name, codes in verdicts.items()}
        orders = {name: settling.fair(name, both) for name, both in context.orders.items()}
        context = replace(context, orders=orders)
    return _calibration(Findings(verdicts, labels, aggregate, context), not_blind)


def _calibration(findings: Findings, not_blind: Mask | None = None) -> Calibration:
    labelled = np.flatnonzero(decided(findings.labels))
    labels, scale = findings.labels[labelled], findings.scale
    judges = {name: codes[labelled] for name, codes in findings.verdicts.items()}
    panel = findings.panel_at(labelled)
    blind = np.full(len(labels), True) if not_blind is None else ~not_blind[labelled]
    groups = groups_at(findings.groups, labelled)
    return Calibration(
        *_counts(panel, labels, findings.as_fail()[labelled], scale),
        effect=design_effect(panel, labels, groups, scale),
        judges={
            name: Figures(
                *_counts(codes, labels, findings.as_fail(name)[labelled], scale),
                effect=design_effect(codes, labels, groups, scale),
            )
            for name, codes in judges.items()
        },
        aggregate=findings.aggregate,
        n_not_blind=int(np.count_nonzero(~blind)),
        blind=Confusion.of(panel, only(labels, blind), scale, groups),
        findings=findings,
    )


def judge_against_judge(
    verdicts: Mapping[str, Codes], scale: Scale = PASS_FAIL
) -> dict[tuple[str, str], Confusion]:
    """Each pair of judges on all rows where both gave a verdict, labelled or not."""
    return {
        (one, other): Confusion.of(verdicts[one], verdicts[other], scale)
        for one, other in combinations(verdicts, 2)
    }
