"""The figures beside the row that is being labelled, as the desk draws them."""

from typing import Any

from kappalab.calc.agreement.confusion import reading
from kappalab.calc.calibration import Calibration
from kappalab.calc.estimation.estimates import value_of
from kappalab.domain import Undefined
from kappalab.phrases import capitalised, counted
from kappalab.report import errors, shown, tables, wording
from kappalab.report.sections import advice, labels_alone


def _remark(calibration: Calibration) -> str:
    """What the two figures rest on."""
    findings = calibration.findings
    if isinstance(kappa := shown.kappa(calibration), Undefined):
        remark = f"No kappa yet: {kappa.reason}."
    else:
        rows, interval = counted(calibration.n_labeled, "row"), wording.interval(kappa)
        name = wording.kappa_name(calibration.scale).capitalize()
        remark = f"{name} is {reading(kappa.value)}: {interval} (95%), on {rows}."
        if not findings.random_sample:
            remark += " Estimated for the whole table, as the labelled rows are no random sample."
    if calibration.n_pending:
        remark += f" {calibration.n_pending:,} not judged yet."
    if calibration.n_no_verdict:
        remark += f" {calibration.n_no_verdict:,} with no verdict."
    if calibration.n_no_verdict_as_fail:
        as_fail = wording.as_fail(calibration.scale)
        remark += f" {calibration.n_no_verdict_as_fail:,} with no verdict, counted as {as_fail}."
    return remark


def _remark_on_labels(calibration: Calibration) -> str:
    grounds = labels_alone.grounds(calibration)
    return " ".join([capitalised(grounds), *labels_alone.assumption(calibration)])


def figures(calibration: Calibration, n_imported: int, n_withheld: int) -> dict[str, Any]:
    """Sums over many rows: nothing about a row that is still to come."""
    remarks = [_remark(calibration) if calibration.judges else _remark_on_labels(calibration)]
    if n_imported:
        remarks.append(f"{n_imported:,} of the labels are imported.")
    if n_withheld:
        remarks.append(f"Without {counted(n_withheld, 'row')} that you may yet be handed.")
    if not calibration.judges:
        return {"decision": labels_alone.decision(calibration), "remarks": remarks, "judges": []}
    found, kinds = calibration.findings.advice, errors.kinds(calibration.scale)
    titles = [kind.plural for kind in kinds]
    return {
        "agreement": wording.percent(shown.agreement(calibration)),
        "kappa": wording.kappa(value_of(shown.kappa(calibration))),
        "remarks": remarks,
        "decision": advice.decision(calibration),
        "target": f"Target: kappa {found.target:g}",
        "decided": found.n_labels / max(1, found.n_labels + found.more_labels),
        "error_titles": [f"← {titles[0]}", f"{titles[1]} →"] if titles[1:] else titles,
        "judges": [
            {
                "name": tables.judge_title(calibration.findings, name),
                "errors": [kind.count(judge) for kind in kinds],
            }
            for name, judge in calibration.judges.items()
        ],
    }
