"""The sections that help to choose: a panel, a judge, a threshold."""

import math

from kappalab.calc.calibration import Calibration
from kappalab.calc.choosing.best_panel import BestPanel, Candidate
from kappalab.calc.choosing.cheapest import ROWS, Offer, Offers
from kappalab.calc.choosing.thresholds import Thresholds
from kappalab.domain import Estimate, Scale, Undefined
from kappalab.report import shown, wording
from kappalab.report.charts import plots
from kappalab.report.contents import Report
from kappalab.report.sections.section import Section
from kappalab.report.wording import UNDEFINED, held_out_note, percent, signed, with_interval


def _title(candidate: Candidate) -> str:
    names = ", ".join(candidate.judges)
    title = f"{names} alone" if len(candidate.judges) == 1 else f"{candidate.aggregate} of {names}"
    return (
        f"{title} (learning from {', '.join(candidate.advisers)})" if candidate.advisers else title
    )


def _cross_validated(kappa: Estimate | Undefined) -> str:
    if isinstance(kappa, Undefined):
        return f"That choice is untested, since {kappa.reason}."
    return (
        f"Choosing this way gives kappa {with_interval(kappa)} on labels that had no part in the "
        "choice."
    )


def _of_mappings(calibration: Calibration) -> str:
    """A mapping is not fitted anew in each fold, so no figure here is free of its labels."""
    if not (names := calibration.findings.context.mapped):
        return ""
    return f" The grades of {', '.join(names)} are mapped; labels that chose that flatter them."


def _terms(calibration: Calibration) -> str:
    weight = calibration.findings.context.goal.false_pass_weight
    weighting = ""
    if weight != 1 and calibration.scale.is_pass_fail:
        weighting = f" A false pass counts as {weight:g} false fails."
    elif weight != 1 and calibration.scale.is_graded:
        weighting = f" A grade too high costs {weight:g} times as much as one too low."
    return weighting + _of_mappings(calibration) + held_out_note(calibration)


def _expenses(offer: Offer) -> dict[str, str]:
    seconds = UNDEFINED if offer.seconds is None else f"{offer.seconds:.2f} s"
    return {f"Cost of {ROWS:,} rows": wording.money(offer.cost), "Time a row": seconds}


def _line(offer: Offer, scale: Scale, with_costs: bool) -> dict[str, str]:
    candidate = offer.panel
    line = {"Panel": _title(candidate), "Kappa": wording.kappa(candidate.kappa)}
    if scale.cut is not None:
        line["False pass rate"] = percent(candidate.false_pass_rate)
        line["False fail rate"] = percent(candidate.false_fail_rate)
    line["No verdict"] = percent(candidate.no_verdict_share)
    return line | _expenses(offer) if with_costs else line


def best_panel(report: Report) -> list[Section]:
    calibration = report.calibration
    best, question = calibration.findings.best_panel, "Which panel would do best?"
    if not isinstance(best, BestPanel):
        return [Section(question, [f"No panel can be chosen yet, since {best.reason}."])]
    answer = [f"The best is {_title(best.best)}.", _cross_validated(best.cross_validated.kappa)]
    if best.best.advisers:
        are_run = any(name in calibration.findings.context.costs for name in best.best.advisers)
        still = ", but are still run and paid for" if are_run else ""
        answer.append(f"The judges that it learns from get no vote{still}.")
    if best.best.no_verdict_share >= 0.05:
        answer.append(f"It gives no verdict on {percent(best.best.no_verdict_share)} of the rows.")
    if best.not_ranked:
        answer.append(f"Not ranked, for want of verdicts: {', '.join(best.not_ranked)}.")
    offers, with_costs = calibration.findings.offers, bool(calibration.findings.context.costs)
    lines = [_line(o, calibration.scale, with_costs) for o in (offers.leaders if offers else ())]
    if wording.has_grades(calibration.scale) and len(best.best.judges) > 1:
        answer.insert(1, wording.aggregate_meaning(best.best.aggregate, calibration.scale))
    by_period = " Each period counts by its rows, and its labels are assumed to be random."
    section = Section(
        question,
        answer,
        "Ranked with no new call; of panels that nearly tie, the smaller and cheaper comes first. "
        "The table's figures come from the labels that made the choice, which favours the winner. "
        "They are worked out apart from a judge's kappa elsewhere, and can differ a little."
        + by_period * calibration.findings.working.uneven_periods
        + _terms(calibration),
        tables=[lines],
    )
    return [section]


def advisers(calibration: Calibration) -> str:
    if not (names := calibration.findings.context.advisers):
        return ""
    return f"Kept only to be learnt from, with no vote: {', '.join(names)}."


def _duel(calibration: Calibration, one: str, other: str) -> str:
    gap = calibration.findings.gap(one, other)
    if isinstance(gap, Undefined):
        return f"{one} and {other} cannot be compared, since {gap.reason}."
    if gap.high < 0:
        return _duel(calibration, other, one)
    size = f"the gap in kappa is {with_interval(gap, signed)}"
    if gap.low > 0:
        return f"{one} is really better than {other}: {size}."
    return f"{one} and {other} cannot be told apart: {size}."


def ranked_judges(calibration: Calibration) -> list[str]:
    def kappa(name: str) -> float:
        found = shown.kappa(calibration.working, name)
        return found.value if isinstance(found, Estimate) else -math.inf

    return sorted(calibration.judges, key=kappa, reverse=True)


def duels(report: Report, pair: tuple[str, str] | None = None) -> list[Section]:
    """The given pair, or else the leading judge against each other."""
    first, *rest = ranked_judges(report.calibration)
    pairs = [pair] if pair else [(first, other) for other in rest]
    section = Section(
        "Is one judge really better than another?",
        [_duel(report.calibration, *two) for two in pairs],
        "A paired 95% interval, on the rows where both gave a verdict."
        + _of_mappings(report.calibration)
        + held_out_note(report.calibration),
    )
    return [section]


def _at_its_cost(offer: Offer) -> str:
    return f"{_title(offer.panel)}, at {wording.money(offer.cost)} for {ROWS:,} rows"


def _what_the_best_adds(best: Offer, cheapest: Offer) -> str:
    if best == cheapest:
        return "It is also the best."
    gain = best.panel.kappa - cheapest.panel.kappa
    adds = f"add {gain:.2f}" if round(gain, 2) > 0 else "add nothing"
    price = "at a cost that is unknown"
    if best.cost is not None:
        price = f"for {wording.money(best.cost)}"
        if cheapest.cost and (times := best.cost / cheapest.cost) >= 1.5:
            price += f", {times:,.{int(times < 10)}f} times as much"
    return f"The best, {_title(best.panel)}, would {adds} to kappa {price}."


def _recommendation(offers: Offers, target: float, can_label: bool) -> list[str]:
    if offers.cheapest:
        offer, kappa = offers.cheapest
        return [
            f"The cheapest that earns trust is {_at_its_cost(offer)}.",
            f"Its kappa would be {wording.interval(kappa)}, above your target of {target:g}.",
            _what_the_best_adds(offers.best, offer),
        ]
    if hopeful := [offer for offer in offers.frontier if offer.panel.kappa >= target]:
        more = "more labels" if can_label else "more rows to label"
        return [
            "No panel with a known price has earned trust yet.",
            f"The cheapest that may is {_at_its_cost(hopeful[0])}: {more} would tell.",
        ]
    return [f"No panel with a known price reaches your target of {target:g}."]


def cheapest(report: Report) -> list[Section]:
    calibration, question = report.calibration, "Which is the cheapest panel that is good enough?"
    offers, context = calibration.findings.offers, calibration.findings.context
    if not offers or not context.costs:
        return []
    alone = [o for o in offers.ranking if not o.panel.judges[1:] and not o.panel.advisers]
    unknown = [offer.panel.judges[0] for offer in alone if offer.cost is None]
    left_out = [f"Left out, for want of a cost: {', '.join(unknown)}."] if unknown else []
    if any(name in context.costs for name in unknown):
        left_out.append("To give a model a price, add the setting price=IN,OUT to it.")
    if not offers.frontier:
        return [Section(question, left_out)] if left_out else []
    target, chosen = context.goal.target_kappa, offers.cheapest and offers.cheapest[0]
    section = Section(
        question,
        [*_recommendation(offers, target, calibration.can_label), *left_out],
        "A panel earns trust when its 95% interval, made with no help from other judges, lies "
        "above the target; the labels that chose it favour it a little. "
        "Each one listed beats all that are cheaper. Costs are from the "
        "calls so far, with every judge asked; the time is that of the slowest judge."
        + _of_mappings(calibration)
        + held_out_note(calibration),
        lambda: [plots.costs(offers, _title, target)],
        [
            [
                {
                    "Panel": _title(offer.panel) + (" (recommended)" if offer == chosen else ""),
                    "Kappa": wording.kappa(offer.panel.kappa),
                    **_expenses(offer),
                }
                for offer in offers.frontier
            ]
        ],
    )
    return [section]


def thresholds(report: Report) -> list[Section]:
    return [threshold(report.calibration, name) for name in report.calibration.findings.thresholds]


def threshold(calibration: Calibration, name: str) -> Section:
    sweep, question = calibration.findings.thresholds[name], f"Where should {name} draw the line?"
    if not isinstance(sweep, Thresholds):
        return Section(question, [f"No threshold can be suggested yet, since {sweep.reason}."])
    present = calibration.findings.context.scores[name].threshold
    answer = [
        f"At {sweep.suggested:g}; it is now {present:g}.",
        _cross_validated(sweep.cross_validated.kappa),
    ]
    if sweep.auc < 0.5:
        answer.append("The score runs against the labels: should the comparison be turned round?")
    return Section(
        question,
        answer,
        f"The area under the ROC curve is {sweep.auc:.2f}: the chance that the score ranks a row "
        "labelled pass ahead of one labelled fail." + _terms(calibration),
        lambda: [plots.thresholds(sweep, present), plots.roc(sweep)],
    )
