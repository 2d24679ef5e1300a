"""The first screen of a report."""

import re
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from kappalab import scales
from kappalab.calc.calibration import HeldOut, HeldOutUse
from kappalab.domain import PASS_FAIL, Estimate, Goal, Label, Panel, Tuning
from kappalab.report import tables
from kappalab.report.formats import files
from kappalab.report.formats.markdown import to_markdown
from kappalab.report.sections import outline, overview, provenance, summary
from kappalab.workspace.calibrating import evaluation, reports
from kappalab.workspace.defining import checks
from kappalab.workspace.demo import add_demo, add_reference_labels
from tests.noting import jot, read_on
from tests.quality_tables import two_systems, weeks
from tests.samples import add_check, give, own_log
from tests.scaled import PAIR, pairs

NO_TAGS = "Not known yet: nobody has read and tagged rows on the Rows page."


def table(labels, verdicts=None, n_labels=None):
    n_labels = len(labels) if n_labels is None else n_labels
    ok = [*labels[:n_labels], *[None] * (len(labels) - n_labels)]
    texts = [f"Answer {n}" for n in range(len(labels))]
    return pl.DataFrame(
        {"answer": texts, "judge": verdicts or labels, "ok": pl.Series(ok, dtype=pl.String)}
    )


def check_of(ws, rows, scale=PASS_FAIL, judges=("column:judge",), **goal):
    panel = Panel(judges, "It is correct.", ("answer",), scale=scale)
    return add_check(ws, rows, panel, imported=(("ok", "ok"),), goal=Goal(**goal))


def report_of(ws, check):
    return reports.for_preview(ws, evaluation.load(ws, check))


def said(report):
    return [" ".join(section.answer) for section in outline.opening(report)]


def charts(sections):
    return [chart for section in sections for chart in section.charts()]


PASSES = ["pass", "pass", "pass", "fail"] * 50


def test_a_report_opens_with_a_title_that_is_no_finding_three_answers_and_one_chart(ws):
    report = report_of(ws, check_of(ws, table(PASSES)))
    product, judge, failures = said(report)
    assert product == "75% of the rows pass, by the labels on all 200 rows."
    assert (judge.startswith("Trust it: "), failures) == (True, NO_TAGS)
    [chart] = charts(outline.opening(report))
    assert list(chart.data[0].x) == [0.75, 0.25]
    assert [trace.name for trace in chart.data if trace.showlegend is not False] == [
        "By labels",
        "As judged",
    ]
    assert to_markdown(report).startswith(
        "# Report on the check “It is correct”\n\n- How good is the product? **75%"
    )


def test_with_no_labels_the_verdicts_are_the_bars(ws):
    [chart] = charts(outline.opening(report_of(ws, check_of(ws, table(PASSES, n_labels=0)))))
    [bars] = chart.data
    assert (bars.type, bars.name, bars.x) == ("bar", "As judged, unverified", (0.75, 0.25))


def test_the_product_is_not_given_the_figure_of_a_judge_that_cannot_be_trusted(ws):
    rows = table(PASSES, ["pass"] * 200, n_labels=100)
    product, judge, _ = said(report_of(ws, check_of(ws, rows)))
    assert re.fullmatch(r"About 7\d% of the rows pass \(.*the judge alone would say 100%.", product)
    assert judge.startswith("Do not trust it: ")


@pytest.mark.parametrize(
    ("judges", "n_labels", "product", "judge"),
    [
        ((), 100, r"About 7\d% .*, estimated from 100 labels.", "There is no judge: the figures"),
        ((), 0, "Not known yet: .*", "There is no judge: none"),
        (("column:judge",), 0, "As judged, 75% .* that no label has checked.", "Not known yet: "),
        (("column:judge",), 4, "About .* a rough guess from only 4 labels.*", "Not known yet. "),
        (("openai:m",), 0, "Not known yet: .*", "Not known yet: "),
        (("openai:m",), 100, "About .*, estimated from 100 labels.", "Not known yet. Verdicts"),
    ],
)
def test_what_is_missing_is_said(ws, judges, n_labels, product, judge):
    report = report_of(ws, check_of(ws, table(PASSES, n_labels=n_labels), judges=judges))
    assert re.fullmatch(product, said(report)[0])
    assert said(report)[1].startswith(judge)
    assert len(charts(outline.opening(report))) == (not product.startswith("Not known"))


@pytest.mark.parametrize("judges", [(), ("column:judge",)])
@pytest.mark.parametrize(
    ("scale", "n_labels", "product"),
    [
        (
            scales.parse("1-5"),
            200,
            r"The mean grade is 3\.25 on the scale 1 to 5, by the labels on all 200 rows\.",
        ),
        (scales.parse("1-5"), 100, r"The mean grade is about 3\.25 \(\d\.\d\d to 3\.\d\d\) on .*"),
        (replace(scales.parse("1-5"), pass_from="2"), 200, "75% .* pass with a grade from 2 up.*"),
        (scales.parse("1,4,9"), 200, "75% of the rows get “4”, the commonest class, by .*"),
        (scales.parse("1<4<top"), 100, r"About 7\d% .* get “4” \(.*\), the commonest grade, .*"),
    ],
)
def test_each_scale_has_its_own_measure(ws, scale, n_labels, product, judges):
    rows = table(["4", "4", "4", "1"] * 50, n_labels=n_labels)
    report = report_of(ws, check_of(ws, rows, scale, judges))
    assert re.fullmatch(product, said(report)[0])
    assert len(charts(outline.opening(report))) == 1


@pytest.mark.parametrize(
    ("judge", "n_labels", "why"),
    [("column:judge", 0, "no label to go by"), ("openai:m", 9, "no labelled row has a verdict")],
)
def test_the_note_claims_no_calibration_where_nothing_was_compared(ws, judge, n_labels, why):
    report = report_of(ws, check_of(ws, table(PASSES, n_labels=n_labels), judges=(judge,)))
    expected = f"Not calibrated as of {report.date} on reviews.csv: {why}; {judge}."
    assert provenance.note(report) == expected


def test_pairs_are_told_by_their_win_rates(ws):
    sides = ["B", "B", "B", "A"] * 30
    rows = pairs(120).with_columns(answer="text", judge=pl.Series(sides), ok=pl.Series(sides))
    assert said(report_of(ws, check_of(ws, rows, PAIR)))[0].startswith(
        "omega_reply is better than alpha_reply: the win rate is 75% ("
    )


def test_pairs_whose_sides_mix_systems_have_no_winner_and_the_report_says_why(ws):
    sides, makers = pl.Series(["B", "B", "B", "A"] * 30), pl.Series(["p", "q"] * 60)
    rows = pairs(120).with_columns(
        answer="text", judge=sides, ok=sides, model_a=makers, model_b=makers.reverse()
    )
    report = report_of(ws, check_of(ws, rows, PAIR))
    assert said(report)[0].startswith(
        "Not known: no system can be called better, since a side is not the same system on every "
        'row: column "model_a" names 2 systems'
    )
    assert not charts(outline.opening(report))
    assert '"comparison"' not in files.renderer("r.json")(report)


def test_a_report_says_why_it_compares_no_systems(ws):
    rows = table(PASSES).with_columns(model=pl.lit("only"))
    report = report_of(ws, check_of(ws, rows, system_column="model"))
    assert said(report)[0].startswith("75% of the rows pass")
    assert 'better?\n\nNot known: column "model" names 1 system' in to_markdown(report)


def test_periods_that_cannot_be_read_are_not_left_out_in_silence(ws):
    rows = weeks([0.8] * 2, n_rows=10, n_labels=5).with_columns(time=pl.lit("soon"))
    report = report_of(ws, check_of(ws, rows, time_column="time"))
    assert re.search(r'moved\?\n\nNot known: .*"time"', to_markdown(report))


def test_systems_are_told_apart_and_their_chart_is_drawn_once(ws):
    report = report_of(
        ws, check_of(ws, two_systems(), system_column="model", item_column="question")
    )
    product, judge, _ = said(report)
    assert re.fullmatch(r"new is better than old: .* 8\d% .* for new and 4\d% .* for old.", product)
    assert "it favours old over new" in judge
    [chart] = charts(outline.opening(report))
    assert chart.layout.yaxis.ticktext == ("new", "old")
    assert chart not in charts(outline.sections(report))


def test_a_fall_in_the_latest_period_comes_before_the_mean_of_all(ws):
    report = report_of(ws, check_of(ws, weeks([0.8] * 4 + [0.5]), time_column="time"))
    assert said(report)[0].startswith("Quality has fallen: ")


def test_trust_is_qualified_where_the_judge_has_lately_stopped_agreeing(ws):
    rows = weeks([0.6] * 8, [0.98] * 7 + [0.5], n_labels=30)
    judge = said(report_of(ws, check_of(ws, rows, time_column="time")))[1]
    assert re.fullmatch("Only with care: .*, but .* has stopped agreeing with labels.", judge)


def test_trust_is_qualified_where_the_held_out_labels_fall_short(ws):
    report = report_of(ws, check_of(ws, table(PASSES)))
    figures = replace(
        report.calibration.findings.on_labelled_rows, kappa=Estimate(0.3, 0.1, 0.5, 40)
    )
    calibration = replace(report.calibration, held_out=HeldOut(40, figures, HeldOutUse(1, 1, 0)))
    judge = said(replace(report, calibration=calibration))[1]
    assert re.fullmatch(r"Only with care: .* 40 held-out labels alone its kappa is 0\.30 .*", judge)
    glance = overview.of_reports([replace(report, calibration=calibration)])
    assert glance.answer[0].endswith("but on 1 only with care.")
    assert glance.tables[0][0]["Advice"] == "Only with care"


@pytest.mark.parametrize(("n_chose", "is_flattered"), [(200, True), (100, False)])
def test_a_kappa_that_its_own_labels_tuned_is_marked_until_others_confirm_it(
    ws, n_chose, is_flattered
):
    check = check_of(ws, table(PASSES))
    tuned = Tuning(("panel", "threshold"), check.panel.judges, n_chose, 0.59)
    report = report_of(ws, checks.save(ws, replace(check, panel=replace(check.panel, tuned=tuned))))
    judge, glance = said(report)[1], overview.of_reports([report])
    marks = [
        bool(re.fullmatch("Only with care: .* labels chose the panel and the threshold.", judge)),
        glance.answer[0].endswith("but on 1 only with care."),
        glance.tables[0][0]["Kappa"].endswith(", tuned"),
        "flattered" in glance.meaning,
    ]
    assert marks == [is_flattered] * 4


def test_the_overview_blames_no_judge_where_there_is_none(ws):
    glance = overview.of_reports([report_of(ws, check_of(ws, table(PASSES, None, 40), judges=()))])
    assert glance.answer == ["No check has a judge yet."]
    assert "labelled rows are like the others" in glance.meaning and "judges" not in glance.meaning


@pytest.mark.parametrize(("n_labels", "assumes"), [(0, False), (40, True), (200, False)])
def test_the_overview_assumes_something_only_of_an_estimate(ws, n_labels, assumes):
    glance = overview.of_reports([report_of(ws, check_of(ws, table(PASSES, None, n_labels)))])
    assert ("assumes" in glance.meaning) == assumes


def test_the_overview_says_once_that_a_demos_labels_are_a_models(ws):
    add_reference_labels(ws, check := add_demo(ws, "extraction"))
    assert (
        overview.of_reports(reports.all_previews(ws, check.dataset)).meaning.count("model-l") == 1
    )


def test_agreement_is_called_an_estimate_where_it_is_no_count(ws):
    def headings(labels):
        calibration = report_of(ws, check_of(ws, table(labels, PASSES))).calibration
        return list(tables.agreement_table(calibration)[0])

    assert "Agreement" in headings(PASSES)
    assert "Estimated agreement" in headings([None, None, None, "fail"] * 45 + PASSES[:20])


def test_failures_are_ranked_by_the_rows_read_at_random_alone(ws):
    check = check_of(ws, table(PASSES))
    jot(ws, check.dataset, 0, added=["Seen once"], at_random=False)
    assert said(report_of(ws, check))[2] == (
        "Not known yet: readers found “Seen once”, but read no rows at random."
    )
    written = iter([("", ["Rude"])] * 2 + [("", ["Wrong"])] * 4 + [("Odd",)] + [()] * 13)
    read_on(ws, check.dataset, 20, lambda _: next(written))
    report = report_of(ws, check)
    assert re.fullmatch(
        r"“Wrong”, in 20% \(.*\) of 20 rows read at random, then “Rude” in 10%; on 1 more the note "
        r"has no tag yet\.",
        said(report)[2],
    )
    assert list(charts(outline.opening(report))[0].data[0].x[2:]) == [0.2, 0.1]


def test_notes_on_failing_labels_are_counted_and_only_a_file_quotes_them(ws):
    check = check_of(ws, table(PASSES, n_labels=0))
    keys, ann = ws.rows(check.dataset).keys_at(range(10)), replace(ws, reviewer="ann")
    written = ["Rude", "rude", "", *(f"Wrong {n}" for n in range(5))]
    for key, note in zip(keys, written, strict=False):
        give(ann, check, key, Label.FAIL, note=note)
    give(ann, check, keys[8], Label.PASS, note="Kind")
    assert said(report_of(ws, check))[2].startswith(
        "Not sorted into kinds yet: reviewers wrote a note on 7 of 8 failing rows. Nobody has read"
    )
    give(ws, check, keys[3], Label.FAIL)

    now = evaluation.load(ws, check)
    held = replace(now, known=replace(now.known, held_out=np.arange(200) == 4))
    text = to_markdown(reports.for_file(ws, held, "r.md"))
    assert re.findall(r"“([^“]*)” \(row (\d+)\)", text) == [
        ("Rude", "1"),
        *((f"Wrong {n}", str(4 + n)) for n in (0, 2, 3, 4)),
    ]
    for key in (keys[0], keys[4]):
        give(ws, check, key, Label.FAIL)
    assert [entry.blind for entry in own_log(ws, check)] == [True, False, True]


def test_a_report_on_all_checks_names_the_failures_once(ws):
    check = check_of(ws, table(PASSES))
    checks.save(ws, replace(check, id=0, name="Another"))
    read_on(ws, check.dataset, 5, lambda _: ("", ["Rude"]))
    text = to_markdown(reports.all_reports(ws, check.dataset, "r.md"))
    assert text.startswith(f"# {summary.title_of_all(check.dataset)}\n")
    assert (text.count("What goes wrong most? **“Rude”"), text.count("nobody has read")) == (1, 0)
    assert text.count("How good is the product?") == 2
