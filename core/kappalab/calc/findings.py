"""What follows from verdicts and labels beyond the plain counts. Each part is made when asked."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from kappalab.calc.agreement import leanings
from kappalab.calc.agreement.comparison import kappa_gap
from kappalab.calc.agreement.human_baseline import HumanBaseline, baseline
from kappalab.calc.agreement.panel import combine, voting
from kappalab.calc.agreement.people import People, people
from kappalab.calc.agreement.settling import HALF_SETTLED, NOT_ASKED, OWED
from kappalab.calc.agreement.slices import Slice, by_slice
from kappalab.calc.agreement.trend import TrendPoint, trend
from kappalab.calc.choosing.best_panel import BestPanel, Candidate, best_panel
from kappalab.calc.choosing.cheapest import Offers, offers
from kappalab.calc.choosing.grade_maps import GradeMap, grade_map
from kappalab.calc.choosing.queues import is_lopsided, row_weights
from kappalab.calc.choosing.thresholds import Thresholds, thresholds
from kappalab.calc.choosing.tuning import labels_due
from kappalab.calc.codes import NONE, PENDING, Codes, Mask, decided, nothing, only
from kappalab.calc.context import Context
from kappalab.calc.deciding.advice import Advice, Assessment, assess
from kappalab.calc.estimation.annotation import Annotation, annotate, firm_verdicts
from kappalab.calc.estimation.estimates import Estimates, on_labelled_rows, value_of, weights_at
from kappalab.calc.estimation.grouped_table import grouped
from kappalab.calc.estimation.grouping import (
    design_effect,
    design_effects,
    on_grouped_rows,
    widened,
)
from kappalab.calc.estimation.later_rows import on_later_rows
from kappalab.calc.estimation.matrices import Floats, Ints, count_cells
from kappalab.calc.estimation.patterns import complete
from kappalab.calc.estimation.uneven_periods import are_uneven, by_period
from kappalab.calc.estimation.whole_table import WholeTable, whole_table
from kappalab.domain import Aggregate, Estimate, Scale, Tuning, Undefined
from kappalab.phrases import counted


@dataclass(frozen=True, eq=False)
class Findings:
    verdicts: Mapping[str, Codes]
    labels: Codes
    aggregate: Aggregate
    context: Context

    @property
    def scale(self) -> Scale:
        return self.context.scale

    @property
    def groups(self) -> Ints | None:
        return self.context.groups

    @property
    def voters(self) -> dict[str, Codes]:
        return voting(self.verdicts, self.context.advisers)

    @cached_property
    def _settled(self) -> Codes | None:
        """The panel's verdicts, where a judge was passed over and so they tell more than theirs."""
        settling = self.context.settling
        return settling.fair(None, settling.panel) if settling else None

    @property
    def evidence(self) -> list[Codes]:
        """The verdicts that cover every row."""
        settled = [] if self._settled is None else [self._settled]
        return complete([*self.verdicts.values(), *settled])

    def is_partial(self, judge: str | None) -> bool:
        """Whether settling has left a judge, or the panel, with no fair sample of the table."""
        return self.context.settling is not None and self.context.settling.is_partial(judge)

    def _is_owed(self, *judges: str) -> bool:
        return self.context.settling is not None and any(map(self.context.settling.n_owed, judges))

    @property
    def as_judged(self) -> Codes:
        """The panel's verdicts as a sample of the table: none, where they are no fair one."""
        return self.panel[:0] if self.is_partial(None) else self.panel

    def panel_at(self, rows: Ints | slice) -> Codes:
        """With no judge yet, every row is pending."""
        if not self.verdicts:
            return np.full_like(self.labels[rows], PENDING)
        if self._settled is not None:
            return self._settled[rows]
        return combine((codes[rows] for codes in self.voters.values()), self.aggregate, self.scale)

    @cached_property
    def panel(self) -> Codes:
        return self.panel_at(slice(None))

    def of(self, judge: str | None) -> Codes:
        """A judge's verdicts, or with None the panel's."""
        return self.panel if judge is None else self.verdicts[judge]

    def as_fail(self, judge: str | None = None) -> Mask:
        """The rows that a judge, or with None the panel, fails only for want of a verdict."""
        if not (given := self.context.as_given):
            return np.full(len(self.labels), False)
        voters = voting(given, self.context.advisers).values()
        mask: Mask = (
            given[judge] if judge else combine(voters, self.aggregate, self.scale)
        ) == NONE
        return mask

    @property
    def as_fail_caution(self) -> list[str]:
        counts = {name: int(self.as_fail(name).sum()) for name in self.context.as_given}
        if not any(counts.values()):
            return []
        whose = ", ".join(f'{n:,} of "{name}"' for name, n in counts.items() if n)
        each = f" Missing verdicts: {whose}." if len(counts) > 1 else ""
        rows = f"{self.as_fail().sum():,} of {counted(len(self.labels), 'row')}"
        if self.scale.is_pass_fail:
            return [f"A missing verdict counts as a fail, and that alone fails {rows}.{each}"]
        return [f"A missing verdict counts as the lowest grade, which decides {rows}.{each}"]

    @property
    def tuning(self) -> Tuning | None:
        """A choice that other labels have yet to confirm."""
        found = self.context.tuning
        return found if found and labels_due(found, self.labels) else None

    @cached_property
    def _without_held_out(self) -> "Findings | None":
        held, uncounted = self.context.held_out, self.context.uncounted
        if held is None:
            return None
        uncounted = held if uncounted is None else held | uncounted
        context = replace(self.context, held_out=None, uncounted=uncounted)
        return replace(self, labels=only(self.labels, ~held), context=context)

    @property
    def working(self) -> "Findings":
        """The same without the held-out labels. Whatever guides a choice is made from these."""
        return self._without_held_out or self

    @cached_property
    def on_labelled_rows(self) -> Estimates:
        return on_grouped_rows(self.panel, self.labels, self.weights, self.groups, self.scale)

    @cached_property
    def held_out(self) -> Estimates:
        """The panel on the held-out labels. Whoever shows it must record that it was read."""
        labels = only(self.labels, ~decided(self.working.labels))
        return on_grouped_rows(self.panel, labels, self.weights, self.groups, self.scale)

    @cached_property
    def random_sample(self) -> bool:
        """Whether the labelled rows can stand for the table as they are."""
        return not (self.follow_verdicts or self.uneven_periods)

    @cached_property
    def uneven_periods(self) -> bool:
        return are_uneven(self.context.strata, self.labels)

    @cached_property
    def follow_verdicts(self) -> bool:
        if decided(self.labels).all():
            return False
        return bool(self.context.chosen_by) or is_lopsided(self.evidence, self.labels, self.scale)

    @cached_property
    def _former(self) -> list[Codes]:
        """The verdicts that rows were chosen by, and that no present judge gives."""
        present = {codes.tobytes() for codes in self.verdicts.values()}
        distinct = {codes.tobytes(): codes for codes in self.context.chosen_by}
        return [codes for content, codes in distinct.items() if content not in present]

    @cached_property
    def weights(self) -> Floats | None:
        strata = self.context.strata if self.uneven_periods else None
        weights = None if strata is None else by_period(None, strata, self.labels)
        if not self.follow_verdicts:
            return weights
        # Periods differ in their verdicts, so weights made apart would correct for that twice.
        weights = row_weights([*self.evidence, *self._former], self.labels, self.scale, weights)
        return weights if strata is None else by_period(weights, strata, self.labels)

    @cached_property
    def _assessment(self) -> Assessment:
        target = self.context.goal.target_kappa
        return assess(
            self.verdicts,
            self.labels,
            self.aggregate,
            target,
            self._former,
            self.random_sample,
            self.context.advisers,
            self.scale,
            self.weights if self.scale.size > 2 or self.uneven_periods else None,
            self.groups,
            self._settled,
        )

    @cached_property
    def whole_table(self) -> WholeTable:
        table, none = self._assessment.whole_table, Estimates.undefined(NOT_ASKED)
        judges = {n: none if self.is_partial(n) else found for n, found in table.judges.items()}
        return grouped(replace(table, judges=judges), self.of, self.labels, self.groups, self.scale)

    @cached_property
    def label_shares(self) -> Mapping[str, Estimate]:
        """Of each value among all rows, by the labels alone."""
        if not self.verdicts:
            return self.whole_table.shares
        table = whole_table({}, self.labels, self.aggregate, scale=self.scale, weights=self.weights)
        no_verdicts = nothing(len(self.labels))
        return grouped(table, lambda _: no_verdicts, self.labels, self.groups, self.scale).shares

    @property
    def advice(self) -> Advice:
        error = self.working._assessment.advice.dominant_error
        return replace(self._assessment.advice, dominant_error=error)

    def on_later_rows(self, judge: str | None = None) -> Estimates:
        """Of a judge, or with None of the panel."""
        seen = count_cells(self.of(judge), self.labels, self.scale)
        if self.is_partial(judge) and not (seen.any() and self.random_sample):
            return Estimates.undefined(NOT_ASKED if judge else HALF_SETTLED)
        found, _ = on_later_rows(self.whole_table, judge, seen, self.random_sample, self.scale)
        return widened(found, design_effects(self.of(judge), self.labels, self.groups, self.scale))

    def design_effect(self, judge: str | None = None) -> float:
        return design_effect(self.of(judge), self.labels, self.groups, self.scale)

    def kappa(self, judge: str | None = None) -> Estimate | Undefined:
        """The one kappa that is shown of a judge or of the panel: that which advice rests on."""
        return self._kappas[judge] if judge else self._assessment.advice.kappa

    @cached_property
    def _kappas(self) -> dict[str, Estimate | Undefined]:
        return {name: self.on_later_rows(name).kappa for name in self.verdicts}

    @cached_property
    def people(self) -> People | None:
        uncounted, labelled = self.context.uncounted, decided(self.labels)
        return people(
            self.context.reviewers,
            labelled if uncounted is None else labelled | uncounted,
            self.scale,
            self.groups,
        )

    @cached_property
    def baseline(self) -> HumanBaseline | None:
        if self.people is None or not self.verdicts:
            return None
        return baseline(self.people, self.verdicts, self.panel, self.context.uncounted)

    @property
    def rewrite_criterion(self) -> bool:
        target = self.context.goal.target_kappa
        return self.people is not None and self.people.need_a_clearer_criterion(target)

    def annotation(self, judge: str | None, is_open: Mask) -> Annotation | Undefined:
        """The open rows, filled from a judge or with None from the panel."""
        if not self.scale.is_pass_fail:
            return Undefined("only on pass/fail can the chance of each row's error be told")
        if self.is_partial(judge):
            return NOT_ASKED if judge else HALF_SETTLED
        firm = [
            firm_verdicts(self.verdicts[name], scores.values, scores.threshold)
            for name, scores in self.context.scores.items()
        ]
        others = [*self.evidence, *self._former, *firm]
        return annotate(self.of(judge), self.labels, others, is_open, self.groups)

    @cached_property
    def best_panel(self) -> BestPanel | Undefined:
        if self._is_owed(*self.verdicts):
            return OWED
        context, labels = self.context, self.working.labels
        # A judge of unknown price never wins a tie as the cheaper one.
        costs = {name: math.inf if cost is None else cost for name, cost in context.costs.items()}
        weight = context.goal.false_pass_weight
        return best_panel(
            self.verdicts,
            labels,
            self._former,
            context.groups,
            costs,
            weight,
            context.teachers,
            self.scale,
            self.working.weights if self.working.uneven_periods else None,
        )

    def _advice_for(self, panel: Candidate) -> Advice:
        """What the working labels would say if that were the check's panel."""
        kept = {name: self.verdicts[name] for name in (*panel.judges, *panel.advisers)}
        chosen_by = [*self.evidence, *self._former] if self.follow_verdicts else []
        context = replace(
            self.working.context, advisers=panel.advisers, chosen_by=chosen_by, settling=None
        )
        return Findings(kept, self.working.labels, panel.aggregate, context).advice

    @cached_property
    def offers(self) -> Offers | None:
        """The ranked panels with their costs."""
        if isinstance(found := self.best_panel, Undefined):
            return None
        return offers(found, self.context, self._advice_for)

    def gains_by(self, aggregate: Aggregate) -> bool:
        """Whether the same judges would have a higher kappa on the working labels under it."""
        working = self.working
        rows = np.flatnonzero(decided(working.labels))
        weights = weights_at(working.weights, rows)

        def kappa(rule: Aggregate) -> float | None:
            panel = combine((codes[rows] for codes in self.voters.values()), rule, self.scale)
            return value_of(
                on_labelled_rows(panel, working.labels[rows], weights, self.scale).kappa
            )

        now, then = kappa(self.aggregate), kappa(aggregate)
        return now is not None and then is not None and then > now

    def gap(self, one: str, other: str) -> Estimate | Undefined:
        if self._is_owed(one, other):
            return OWED
        working, both = self.working, (self.verdicts[one], self.verdicts[other])
        return kappa_gap(*both, working.labels, working.weights, self.scale, self.groups)

    def mean_gap(self, judge: str | None = None) -> Estimate | Undefined:
        return leanings.mean_gap(self.of(judge), self.labels, self.weights, self.groups, self.scale)

    def by_class(self, judge: str | None = None) -> list[leanings.ClassFigures]:
        return leanings.by_class(self.of(judge), self.labels, self.weights, self.groups, self.scale)

    @cached_property
    def biases(self) -> dict[str | None, leanings.Bias]:
        """On a scale of pairs: each judge's, and under None the panel's."""
        if (longer := self.context.longer) is None or not self.verdicts:
            return {}
        orders: dict[str | None, Codes] = dict(self.context.orders.items())
        if self.voters.keys() <= orders.keys():
            each = np.stack([orders[name] for name in self.voters], axis=1)
            orders[None] = np.array([combine(one, self.aggregate, self.scale) for one in each])
        return {
            judge: leanings.bias(
                self.of(judge), orders.get(judge), self.labels, longer, self.weights, self.groups
            )
            for judge in (None, *self.verdicts)
        }

    @cached_property
    def grade_maps(self) -> dict[str, GradeMap]:
        """Those worth offering, for the judges that have none and do not learn."""
        context, working = self.context, self.working
        found = {
            name: grade_map(codes, working.labels, context.groups, working.weights, self.scale)
            for name, codes in self.verdicts.items()
            if self.scale.is_graded
            and self.scale.size > 2
            and name not in (*context.mapped, *context.learners)
        }
        return {name: each for name, each in found.items() if each}

    @cached_property
    def thresholds(self) -> dict[str, Thresholds | Undefined]:
        groups, weight = self.groups, self.context.goal.false_pass_weight
        labels, weights = self.working.labels, self.working.weights
        return {
            name: thresholds(s.values, s.comparison, labels, groups, weights, weight)
            for name, s in self.context.scores.items()
        }

    @cached_property
    def slices(self) -> dict[str, list[tuple[str, Slice]]]:
        return self._slices(self.panel)

    def slices_of(self, judge: str | None) -> dict[str, list[tuple[str, Slice]]]:
        is_panel = judge is None or len(self.verdicts) == 1
        return self.slices if is_panel else self._slices(self.of(judge))

    def _slices(self, verdicts: Codes) -> dict[str, list[tuple[str, Slice]]]:
        labels, weights = self.working.labels, self.working.weights
        return {
            column: [
                (slicing.names[found.code], found)
                for found in by_slice(
                    verdicts,
                    labels,
                    slicing.codes,
                    weights,
                    slicing.row_of,
                    scale=self.scale,
                    groups=self.groups,
                )
            ]
            for column, slicing in self.context.slicings.items()
        }

    @cached_property
    def trend(self) -> list[TrendPoint]:
        return trend(
            self.panel, self.labels, self.context.order, self.weights, self.scale, self.groups
        )

    def to_dict(self) -> dict[str, Any]:
        best, base = self.best_panel, self.baseline
        found = {
            "random_sample": self.random_sample,
            "whole_table": self.whole_table.to_dict(),
            "advice": self.advice.to_dict()
            | {
                "as_good_as_a_person": base and base.as_good_as_a_person,
                "rewrite_criterion": self.rewrite_criterion,
            },
            "best_panel": None if isinstance(best, Undefined) else best.to_dict(),
            "cheapest_panel": self.offers and self.offers.cheapest_to_dict(),
            "panels": [offer.to_dict() for offer in self.offers.listed] if self.offers else [],
            "reviewers": self.people
            and self.people.to_dict() | {"human_baseline": base and base.to_dict()},
        }
        if not self.verdicts:
            found["shares"] = {v: s.to_dict() for v, s in self.whole_table.shares.items()}
        return found | self._of_scale(None) | self._slices_to_dict(None)

    def _slices_to_dict(self, judge: str | None) -> dict[str, Any]:
        slices = {
            column: [{"slice": name} | part.to_dict() for name, part in parts]
            for column, parts in self.slices_of(judge).items()
        }
        return {"slices": slices} if slices else {}

    def _of_scale(self, judge: str | None) -> dict[str, Any]:
        if self.biases:
            return {"bias": self.biases[judge].to_dict()}
        if self.scale.is_graded:
            return {}
        return {"classes": {each.value: each.to_dict() for each in self.by_class(judge)}}

    def judge_to_dict(self, name: str) -> dict[str, Any]:
        found: dict[str, Any] = {"whole_table": self.whole_table.to_dict(name)}
        found |= self._of_scale(name) | self._slices_to_dict(name)
        if name in self.grade_maps:
            found["mapping"] = self.grade_maps[name].to_dict(self.scale)
        if isinstance(sweep := self.thresholds.get(name), Thresholds):
            found["threshold"] = {
                "suggested": sweep.suggested,
                "cross_validated_kappa": value_of(sweep.cross_validated.kappa),
                "auc": sweep.auc,
            }
        return found
