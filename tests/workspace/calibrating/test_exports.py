"""Reports and exports where rows are held out, shared, changed or filled in."""

import json
from dataclasses import replace
from html import unescape
from uuid import uuid4

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import cohen_kappa_score

import kappalab
from kappalab import demo
from kappalab.domain import Check, Example, InputError, Interaction, Label, Panel, Queue, View
from kappalab.report.formats import files
from kappalab.report.sections import overview, provenance, slices
from kappalab.tables.meaning.recognise import exported_columns
from kappalab.tables.read import read_bytes
from kappalab.tables.writing.write import table_bytes
from kappalab.workspace import walls
from kappalab.workspace.calibrating import evaluation, exports, reports
from kappalab.workspace.defining import checks
from kappalab.workspace.held_out import held_out
from kappalab.workspace.improving import versions
from kappalab.workspace.labelling import label_log, sheets
from kappalab.workspace.loading import datasets, interactions, updates
from tests.samples import EVERY_CELL, PROMPT, RECORDED, REVIEWS, add_check, cells, give

pytestmark = pytest.mark.parametrize("database", ["sqlite"], indirect=True)

N = 600
_rng = np.random.default_rng(0)
TRUTH = _rng.random(N) < 0.6
ROWS = pl.DataFrame(
    {
        "id": [f"r{n}" for n in range(N)],
        "text": [f"marker-{n}-end" for n in range(N)],
        "gold": TRUTH,
        "a": TRUTH ^ (_rng.random(N) < 0.12),
        "b": TRUTH ^ (_rng.random(N) < 0.12),
        "coin": _rng.random(N) < 0.5,
        "score": TRUTH + _rng.normal(0, 0.5, N),
    }
)
GOLD = (("gold", "gold"),)


def add(ws, *judges, rows=ROWS, imported=GOLD):
    return add_check(ws, rows, Panel(judges, PROMPT, ("text",)), imported=imported)


def report_of(ws, check, **options):
    return reports.report(ws, evaluation.load(ws, check), **options)


def label_as(ws, name, check, marks, **fields):
    """`marks` has P, F, S or a dot for each row from r1 on."""
    words = {"P": Label.PASS, "F": Label.FAIL, "S": Label.SKIP}
    given = [
        label_log.Submission(uuid4().hex, check.id, f"r{number}", words[mark], **fields)
        for number, mark in enumerate(marks, 1)
        if mark != "."
    ]
    label_log.record(replace(ws, reviewer=name), given)


def test_the_report_gives_the_held_out_figure_its_readings_and_the_rows_seen_before(ws):
    check = add(ws, "column:a")
    assert report_of(ws, check).calibration.to_dict()["held_out"] is None
    evaluation.show_rows(ws, evaluation.load(ws, check), range(30))
    check = versions.start_improving(ws, check)
    held = held_out(ws, check)
    report_of(ws, check)
    unread = checks.save(ws, versions.with_prompt(check, "Second."))
    assert report_of(ws, unread, read_held_out=False).calibration.held_out is None
    reports.overview(ws, check.dataset)
    check = checks.save(ws, versions.with_prompt(check, "Third."))
    report_of(ws, check)

    report = report_of(ws, check)
    found = report.calibration.to_dict()["held_out"]
    assert found["kappa"] == pytest.approx(cohen_kappa_score(ROWS["a"].filter(held), TRUTH[held]))
    assert (found["n_labeled"], found["n_seen_before"]) == (held.sum(), held[:30].sum())
    assert (found["version"], found["n_versions_read"]) == (3, 2)
    for name in ("r.md", "r.html"):
        said = f"read for 2 versions, and {held[:30].sum()} of its rows had been seen"
        assert said in files.renderer(name)(report)


def test_a_version_with_no_held_out_verdict_has_not_been_read(ws):
    check = versions.start_improving(ws, add(ws, "openai:m"))
    assert report_of(ws, check).calibration.held_out is None
    assert not any(version.held_out_read for version in versions.every(ws, check))


def test_no_list_and_no_report_shows_a_held_out_row(ws):
    check = versions.start_improving(ws, add(ws, "column:a", "column:b"))
    now, held = evaluation.load(ws, check), held_out(ws, check)
    wrong = (ROWS["a"] != ROWS["gold"]) | (ROWS["b"] != ROWS["gold"])
    assert sorted(now.disagreements()) == np.flatnonzero(wrong.to_numpy() & ~held).tolist()
    lists = [now.in_cells(judge, cell) for judge in (None, "column:a") for cell in EVERY_CELL]
    assert not any(held[rows].any() for rows in lists)
    page = files.renderer("r.html")(reports.report(ws, now, with_rows=True))
    shown = np.array([text in page for text in ROWS["text"]])
    assert shown.sum() >= 20
    assert not (shown & held).any()


def test_held_out_labels_change_no_choice_of_panel_or_threshold(ws):
    def choices(rows):
        check = add(ws, "column:a", "column:coin", "s=score:score>=0.9", rows=rows)
        check = versions.start_improving(ws, check)
        findings = evaluation.load(ws, check).calibration.findings
        found = findings.best_panel, findings.thresholds
        return held_out(ws, check), (*found, findings.gap("column:a", "column:coin"))

    held, before = choices(ROWS)
    coin = ROWS["coin"].to_numpy()
    assert choices(ROWS.with_columns(gold=np.where(held, coin, TRUTH)))[1] == before
    assert choices(ROWS.with_columns(gold=np.where(held, TRUTH, coin)))[1] != before


def test_example_rows_leave_the_figures_of_their_version_alone(ws):
    check = add_check(ws, imported=(("human", "human"),))
    example = Example((("review", "Odd taste"),), "pass")
    report = report_of(ws, versions.with_prompt(check, PROMPT, [example]))
    assert (cells(report.calibration), report.calibration.n_examples) == ((2, 1, 0, 1), 1)
    assert "leave out 1 labelled row that the prompt has" in files.renderer("r.md")(report)
    assert cells(report_of(ws, check).calibration) == (2, 1, 1, 1)


def test_a_ruling_gives_the_label_and_leaves_the_agreement_among_people_as_it_was(ws):
    check = add_check(ws)
    label_as(ws, "ann", check, "PFPPF")
    label_as(ws, "bo", check, "PFFPS")
    before = report_of(ws, check).calibration.to_dict()
    assert (before["n_labeled"], before["reviewers"]["n_ties"]) == (4, 1)
    assert before["reviewers"]["pairs"][0]["kappa"] == 0.5
    label_as(ws, "owner", check, "..F", queue=Queue.RULING)
    report = report_of(ws, check)
    after = report.calibration.to_dict()
    assert after["n_labeled"] == 5
    assert after["reviewers"] == before["reviewers"] | {"n_ties": 0}
    assert "ann 5, bo 4" in " ".join(provenance.how_gathered(report))

    table = exports.rows_with_verdicts(ws, evaluation.load(ws, check), with_labels=True)
    assert table.columns[7:11] == ["verdict:column:judge_a", "label", "label:ann", "label:bo"]
    assert table[[2, 4], 8:11].rows() == [("fail", "pass", "fail"), ("fail", "fail", "skip")]


def test_corrections_from_a_sheet_and_model_labelled_references_make_no_second_person(ws):
    check = add_check(ws, imported=(("human", "human"),))
    label_as(ws, "ann", check, "FP", queue=Queue.SHEET)
    assert report_of(ws, check).calibration.findings.people is None
    rows = REVIEWS.rename({"human": demo.LABEL_COLUMN})
    check = add_check(ws, rows, imported=((demo.LABEL_COLUMN, demo.LABEL_COLUMN),))
    label_as(ws, "ann", check, "FP")
    assert report_of(ws, check).calibration.findings.people is None


def test_labels_on_rows_that_changed_are_counted_as_set_aside(ws):
    check = add_check(ws)
    label_as(ws, "ann", check, "PFP")
    edited = REVIEWS.with_columns(pl.col("review").replace("Great mug", "Great shop"))
    updates.apply(ws, updates.compare(ws, check.dataset, datasets.prepare("reviews.csv", edited)))
    report = report_of(ws, checks.by_id(ws, check.id))
    found = report.calibration.to_dict()
    assert (found["n_labeled"], found["n_set_aside"]) == (2, 1)
    assert "1 row changed after being labelled" in files.renderer("r.md")(report)


def test_a_classification_is_calibrated_for_each_class_that_a_row_names(ws):
    said = np.array(["Billing", "billing , Bug", '["Bug", "Other"]'])[np.arange(N) % 3]
    check = add(ws, "column:a", rows=ROWS.with_columns(output=said))
    fields = (("input", "text"), ("output", "output"))
    interactions.confirm(ws, check.dataset, Interaction("classification", fields))
    report = report_of(ws, checks.by_id(ws, check.id))
    found = report.calibration.to_dict()["slices"]["class:output"]
    assert [part["slice"] for part in found] == ["Billing", "Bug", "Other"]
    for part in found:
        its = ROWS.filter([part["slice"].lower() in cell.lower() for cell in said])
        assert part["n_labeled"] == len(its)
        assert part["kappa"]["value"] == pytest.approx(cohen_kappa_score(its["a"], its["gold"]))
    assert "every class of output" in slices.by_column(report)[0].question


def test_one_report_covers_every_check_of_a_dataset_labelled_or_not(ws):
    first = add_check(ws, name="<b>One</b>", imported=(("human", "human"),))
    checks.save(ws, Check(first.dataset, "Two", "Polite.", Panel(("openai:m",), "P", ("review",))))
    checks.save(ws, Check(first.dataset, "Three", "Short.", RECORDED))
    add(ws, "column:a")
    every = reports.all_reports(ws, first.dataset, "r.html")
    found = json.loads(files.renderer("r.json")(every))["checks"]
    assert {name: part["n_labeled"] for name, part in found.items()} == {
        "<b>One</b>": 5,
        "Two": 0,
        "Three": 0,
    }
    page = files.renderer("r.html")(every)
    assert "<b>One" not in page
    assert all(
        f"<h1>Report on the check “{name.removesuffix('.')}”" in unescape(page) for name in found
    )
    assert "\n# Report on the check “Three”\n" in files.renderer("r.md")(every)
    [lines] = overview.of_checks(reports.overview(ws, first.dataset)).tables
    assert [(line["Judged pass rate"], line["Labels"], line["Kappa"][:4]) for line in lines] == [
        ("67%", "6 (5 with a verdict)", "0.17"),
        ("–", "0", "–"),
        ("67%", "0", "–"),
    ]


def partly_labelled(ws, *judges, n_labels=150):
    gold = pl.when(pl.int_range(N) < n_labels).then("gold")
    return add(ws, *judges, rows=ROWS.with_columns(gold))


def test_filled_values_are_marked_spare_uncertain_rows_and_err_as_often_as_stated(ws):
    check = partly_labelled(ws, "column:a", "column:b")
    agreed = (ROWS["a"] == ROWS["b"]).to_numpy()
    skipped = 150 + int(agreed[150:].argmax())
    give(ws, check, f"r{skipped}", Label.SKIP)
    now = evaluation.load(ws, check)
    auto = exports.auto_labels(now)
    table = exports.rows_with_verdicts(ws, now, with_labels=True, auto=auto)[:, :-5]
    assert table.columns[-4:] == ["label", "auto_label", "auto_label_source", "auto_label_error"]
    assert table[:150, -3:].rows() == [(label, "label", None) for label in table["label"][:150]]
    assert table["label"][150:].drop_nulls().to_list() == ["skip"]

    filled = (table["auto_label_source"] == "verdict").fill_null(False).to_numpy()
    assert np.flatnonzero(filled).tolist() == [
        n for n in range(150, N) if agreed[n] and n != skipped
    ]
    assert table["auto_label"].count() == 150 + filled.sum()
    wrong = np.mean((table["auto_label"] == "pass").filter(filled).to_numpy() != TRUTH[filled])
    assert auto.found.error.low <= wrong <= auto.found.error.high < 0.1
    assert table["auto_label_error"].mean() == pytest.approx(auto.found.error.value, abs=0.005)
    assert f"fills {filled.sum()} of 449 unlabelled rows" in auto.summary


@pytest.mark.parametrize(
    ("judge", "n_labels", "source", "why"),
    [
        ("column:a", 20, "panel", "Label at least 30"),
        ("column:coin", 150, "column:coin", "hardly better than chance"),
        ("openai:m", 150, "panel", "Run the judges"),
        ("column:a", 150, "b", 'no judge "b"'),
    ],
)
def test_a_judge_that_is_not_calibrated_fills_nothing(ws, judge, n_labels, source, why):
    now = evaluation.load(ws, partly_labelled(ws, judge, n_labels=n_labels))
    with pytest.raises(InputError, match=why):
        exports.auto_labels(now, source)


def test_filled_values_are_no_labels_when_the_export_comes_back(ws):
    check = partly_labelled(ws, "column:a", "column:b")
    now = evaluation.load(ws, check)
    table = exports.rows_with_verdicts(ws, now, True, exports.auto_labels(now, "column:a"))
    back = read_bytes("out.csv", table_bytes(table, "out.csv"))
    assert set(back["auto_label_source"]) == {"label", "verdict:column:a", None}
    assert sheets.import_labels(ws, check, back).n_new == 0
    assert kappalab.calibrate(back, "label", "column:a").n_labeled == 150
    for attempt in (
        lambda: sheets.import_labels(ws, check, back, "auto_label"),
        lambda: kappalab.calibrate(back, "auto_label", "column:a"),
        lambda: kappalab.calibrate(back, back["auto_label"], "column:a"),
        lambda: add(ws, "column:a", rows=back, imported=(("me", "auto_label"),)),
    ):
        with pytest.raises(InputError, match="never count as labels"):
            attempt()


def noted(ws):
    check = add_check(ws, panel=replace(RECORDED, judges=("a=column:judge_a?reason=reason_a",)))
    label_as(ws, "ann", check, "P.P", note="Fine")
    label_as(ws, "bo", check, "..FS", note="Unsure")
    label_as(ws, "cy", check, "..P", queue=Queue.RULING, note="It is about the tea")
    label_as(ws, "cy", check, "....S", queue=Queue.RULING, note="Ask the shop")
    return check


def test_an_export_has_every_note_also_on_skips_and_rulings_and_each_judges_reason(ws):
    table = exports.rows_with_verdicts(ws, evaluation.load(ws, noted(ws)), with_labels=True)
    notes = ["note", "note:ann", "note:bo", "note:cy"]
    assert table.columns[-7:] == [*notes, "tags", "reason:a", "kappalab_sheet"]
    assert table[notes].rows()[:5] == [
        ("Fine", "Fine", None, None),
        (None, None, None, None),
        ("It is about the tea · Fine · Unsure", "Fine", "Unsure", "It is about the tea"),
        ("Unsure", None, "Unsure", None),
        ("Ask the shop", None, None, "Ask the shop"),
    ]
    assert table["reason:a"].equals(REVIEWS["reason_a"])


def test_a_json_report_has_the_notes_and_reasons_but_no_verdict_of_an_unlabelled_row(ws):
    check = noted(ws)
    label_as(ws, "ann", check, ".P")
    report = reports.for_file(ws, evaluation.load(ws, check), "r.json")
    rows = {row["key"]: row for row in json.loads(files.renderer("r.json")(report))["rows"]}
    assert list(rows) == ["r1", "r2", "r3", "r4", "r5"]
    assert rows["r2"]["judges"] == {"a": {"verdict": "fail", "reason": "REASON 2", "cause": None}}
    assert [note["ruling"] for note in rows["r3"]["notes"]] == [True, False, False]
    skip = {"reviewer": "bo", "label": "skip", "note": "Unsure", "ruling": False}
    assert rows["r4"] == {"row": 4, "key": "r4", "label": None, "notes": [skip], "judges": {}}
    give(ws, check, "r2", Label.FAIL)
    assert evaluation.load(ws, check).labels.own[1].blind is False


def test_a_json_report_counts_the_held_out_notes_and_shows_none(ws):
    check = versions.start_improving(ws, add(ws, "column:a"))
    label_as(ws, "ann", check, "P" * 40, note="Read")
    found = json.loads(
        files.renderer("r.json")(reports.for_file(ws, evaluation.load(ws, check), "r.json"))
    )
    held = held_out(ws, check)
    assert not held[[row["row"] - 1 for row in found["rows"]]].any()
    assert found["about"]["n_notes_held_out"] == held[1:41].sum() > 0


@pytest.mark.parametrize("kind", ["export", "blank sheet", "run"])
def test_exported_notes_and_reasons_reach_no_judge_and_no_reviewer_when_loaded_again(ws, kind):
    check = noted(ws)
    table = exports.rows_with_verdicts(ws, evaluation.load(ws, check), with_labels=kind == "export")
    table = sheets.blank(ws, check) if kind == "blank sheet" else table
    added = [column for column in table.columns if column not in REVIEWS.columns]
    dataset = datasets.add(ws, datasets.prepare("again.csv", table))

    def reading(column):
        return checks.save(ws, Check(dataset, "", PROMPT, Panel(("openai:m",), PROMPT, (column,))))

    for column in added:
        with pytest.raises(InputError, match="never reach a judge"):
            reading(column)
    again = reading("review")
    assert walls.shown_columns(ws, replace(again, view=View(also=tuple(added)))) == ["review"]


@pytest.mark.parametrize(
    "columns",
    [
        ["note", "verdict", "verdict:a", "label", "kappalab_note", "reason:a", "kappalab_sheet"],
        ["note", "label", "kappalab_note", "kappalab_sheet"],
        ["verdict", "verdict:a", "label", "note"],
    ],
)
def test_a_files_own_note_is_not_taken_for_an_exported_one(database, columns):
    assert exported_columns(columns) == [column for column in columns if column != "note"]
