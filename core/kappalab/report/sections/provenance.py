"""What was measured, where the labels came from, and the note that keeps that on record."""

from collections.abc import Collection

from kappalab import demo
from kappalab.calc.calibration import Calibration
from kappalab.domain import Estimate, NoVerdictRule, Panel
from kappalab.phrases import counted, quoted
from kappalab.report import errors, shown, wording
from kappalab.report.contents import Report
from kappalab.report.sections import advice, choices, grades
from kappalab.report.sections.labels_alone import n_labels
from kappalab.report.wording import bare, kappa_phrase, percent, with_interval


def blindness(calibration: Calibration) -> str:
    if not (number := calibration.n_not_blind):
        return ""
    sentence = (
        f"{counted(number, 'label')} {'is' if number == 1 else 'are'} not blind: given after the "
        "row's verdicts were shown, or changed after figures had counted it."
    )
    if calibration.blind.kappa == calibration.kappa:
        return sentence
    blind = counted(calibration.blind.n_labeled, "blind label")
    return f"{sentence} On the {blind} alone, kappa is {bare(calibration.blind.kappa_estimate)}."


def how_gathered(report: Report) -> list[str]:
    sources, columns, sentences = report.sources, report.check.label_columns, []
    served = sources.given - sources.from_sheet - sources.from_tag
    if served or sources.skipped:
        skips = f" {counted(sources.skipped, 'row')} skipped." if sources.skipped else ""
        order = "in a seeded random order"
        if sources.drawn_by:
            order += f", some or all by {' or by '.join(sources.drawn_by)}"
        if sources.informative:
            order = f"by a queue that favours disputed and rare verdicts ({sources.informative:,})"
            if sources.informative < served:
                order += " or in a seeded random order"
        sentences.append(
            f"{counted(served, 'label')} given in kappalab with no verdict in view, on "
            f"rows served {order}.{skips}"
        )
    if sources.from_tag:
        sentences.append(f"{counted(sources.from_tag, 'fail')} given as a tag, while reading.")
    if sources.from_sheet:
        sentences.append(
            f"{counted(sources.from_sheet, 'label')} typed into an exported sheet. The figures "
            "assume that those rows were drawn at random or by their verdicts alone."
        )
    if sources.imported:
        sentences.append(
            f"{counted(sources.imported, 'label')} imported from "
            f"{'columns' if len(columns) > 1 else 'column'} {quoted(columns)}. "
            + (
                "They are the demo's reference labels, which are model-labelled."
                if columns == [demo.LABEL_COLUMN]
                else "The figures assume that these were given blind, on rows drawn at random or "
                "by their verdicts alone."
            )
        )
    if people := report.calibration.findings.people:
        shares = ", ".join(f"{name} {number:,}" for name, number in people.n_labels.items())
        usual = "middle grade" if wording.has_grades(report.calibration.scale) else "majority"
        sentences.append(
            f"Labels by reviewer: {shares}. A row's label is its ruling, else the {usual}."
        )
    if sources.rulings:
        sentences.append(f"{counted(sources.rulings, 'dispute')} settled by a ruling.")
    sentences.append(blindness(report.calibration))
    return [sentence for sentence in sentences if sentence] or ["No labels yet."]


def note(report: Report) -> str:
    """One line to keep beside the check, as in a code comment."""
    calibration = report.calibration
    findings = calibration.findings
    if not calibration.judges:
        return " ".join(
            f"{report.date}, {report.check.dataset.name}. {advice.answer(calibration)}".split()
        )
    judges = ", ".join(findings.voters)
    if len(findings.voters) > 1:
        judges = f"{calibration.aggregate} of {judges}"
    if advisers := findings.context.advisers:
        judges += f", learning from {', '.join(advisers)}"
    if mapped := findings.context.mapped:
        judges += f"; grades of {', '.join(mapped)} mapped"
    if tuning := findings.tuning:
        judges += f"; {' and '.join(tuning.chosen)} chosen by {tuning.n_labels:,} of the labels"
    if not calibration.n_labeled:
        why = "no labelled row has a verdict" if n_labels(calibration) else "no label to go by"
        line = (
            f"Not calibrated as of {report.date} on {report.check.dataset.name}: {why}; {judges}."
        )
        return " ".join(line.split())
    not_blind = f" ({calibration.n_not_blind:,} not blind)" if calibration.n_not_blind else ""
    skewed = "" if findings.random_sample else "on the labelled rows, which are no random sample, "
    held, end = calibration.held_out, ""
    if held and isinstance(held.figures.kappa, Estimate):
        end = (
            f" On {counted(held.n_labeled, 'held-out label')}, read for "
            f"{counted(held.use.n_versions_read, 'version')}: kappa "
            f"{with_interval(held.figures.kappa)}."
        )
    kinds = errors.across_the_cut(calibration.scale) or errors.kinds(calibration.scale)
    wrong = ", ".join(f"{kind.plural} {kind.count(calibration):,}" for kind in kinds)
    phrase = kappa_phrase(shown.kappa(calibration), calibration.scale)
    line = (
        f"Calibrated {report.date} on {counted(calibration.n_labeled, 'label')}{not_blind} of "
        f"{report.check.dataset.name}: {phrase}; agreement "
        f"{percent(shown.agreement(calibration))}; {skewed}{wrong}; {judges}.{end}"
    )
    return " ".join(line.split())


def about_scale(panel: Panel, mapped: Collection[str]) -> dict[str, object]:
    """For JSON: what a scale adds to the setup. `mapped` are the judges whose mapping holds."""
    scale = panel.scale
    return {
        "rubric": dict(scale.rubric),
        "pair": list(scale.pair),
        "mappings": {
            name: {scale.values[was]: scale.values[now] for was, now in enumerate(to)}
            for name, to in panel.grade_maps
            if name in mapped
        },
    }


def facts(report: Report) -> dict[str, list[str]]:
    """What was measured. What is empty is left out."""
    check, panel = report.check, report.check.panel
    scale, as_fail = panel.scale, ""
    if panel.no_verdict is NoVerdictRule.FAIL:
        lowest = "a fail" if scale.is_pass_fail else wording.as_fail(scale)
        as_fail = f"No verdict counts as {lowest}."
    meaning = wording.aggregate_meaning(panel.aggregate, panel.scale)
    prompt, criterion = panel.prompt if report.is_prompted else "", check.criterion or panel.prompt
    found = {
        "Dataset": [f"{check.dataset.name} ({counted(check.dataset.n_rows, 'row')})"],
        "Criterion": [] if criterion == prompt else [criterion],
        "Prompt": [prompt],
        "Scale": [] if scale.is_pass_fail else [wording.scale_title(scale)],
        "Rubric": [f"{value}: {text}" for value, text in scale.rubric],
        "Columns read": [", ".join(panel.columns)],
        "Judges": list(panel.judges) or ["None yet."],
        "Aggregate": [f"{panel.aggregate}. {meaning}"] if panel.judges[1:] else [],
        "No verdict": [as_fail] if panel.judges else [],
        "Advisers": [choices.advisers(report.calibration)],
        "Mapping": list(grades.mapped(report).values()),
        "Date": [report.date.isoformat()],
        "Labels": how_gathered(report),
        "Note to keep": [note(report)],
    }
    return {name: lines for name, lines in found.items() if any(lines)}
