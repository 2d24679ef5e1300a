from dataclasses import replace

import pytest

from kappalab import properties, scales
from kappalab.demo import DEMOS, LABEL_COLUMN, Job
from kappalab.workspace import walls
from kappalab.workspace.calibrating import evaluation
from kappalab.workspace.defining import checks
from kappalab.workspace.demo import add_demo, add_reference_labels, offers_reference_labels
from kappalab.workspace.judging import runs
from kappalab.workspace.loading import interactions
from kappalab.workspace.quality import analyses

SHOWN = {
    "qa": {"question", "passages", "answer"},
    "summarization": {"source", "summary"},
    "generation": {"input", "full_prompt", "output"},
    "classification": {"message", "full_prompt", "predicted_class", "expected_class"},
    "extraction": {"full_prompt", "message", "extracted"},
    "agent": {"conversation"},
    "grades": {"question", "key points", "answer"},
    "pairs": {"source", "old_summary", "new_summary"},
    "systems": {"question", "passage", "answer"},
}


SCORED = {key: demo for key, demo in DEMOS.items() if isinstance(demo.labelled, str)}


def test_every_type_and_every_job_has_a_demo():
    assert {demo.type for demo in DEMOS.values()} == {kind.name for kind in properties.types()}
    assert {demo.job for demo in DEMOS.values()} == set(Job)
    assert list(DEMOS) == list(SHOWN)


@pytest.mark.parametrize("demo", DEMOS.values(), ids=DEMOS)
def test_every_demo_row_has_its_own_id_and_every_cell(demo):
    rows = demo.rows()
    assert rows.height == rows["id"].n_unique()
    assert not any(rows.null_count().row(0))


@pytest.mark.parametrize("demo", SCORED.values(), ids=SCORED)
def test_a_pass_fail_row_has_a_verdict_score_and_reason_from_each_model(demo):
    rows = demo.rows()
    assert 0.2 <= (rows[LABEL_COLUMN] == "fail").mean() <= 0.4
    for model in demo.models:
        assert rows[f"judge_{model}"].to_list() == (rows[f"score_{model}"] >= 0.5).to_list()
        assert rows[f"reason_{model}"].str.contains("probability").all()
    assert interactions.proposed(rows).type == demo.type


@pytest.mark.parametrize("model", DEMOS["grades"].models)
def test_a_recorded_grade_is_five_less_the_key_points_that_its_reason_misses(model):
    rows = DEMOS["grades"].rows().select("key points", f"judge_{model}", f"reason_{model}")
    for points, grade, reason in rows.rows():
        assert len(points) == 4
        assert grade == 5 - sum(point in reason for point in points)


@pytest.mark.parametrize("key", DEMOS)
def test_a_demo_opens_judged_but_unlabelled_and_one_step_adds_its_reference_labels(ws, key):
    check = add_demo(ws, key)
    assert set(walls.shown_columns(ws, check)) == SHOWN[key]
    assert LABEL_COLUMN in walls.hidden_columns(ws, check.dataset)
    assert LABEL_COLUMN in walls.label_columns(ws, check.dataset)
    every = checks.every(ws, check.dataset)
    assert not any(p.account.n_pending for each in every for p in runs.progress(ws, each))
    assert evaluation.load(ws, check).calibration.n_labeled == 0
    assert list(filter(offers_reference_labels, every)) == [check]
    check = add_reference_labels(ws, check)
    assert evaluation.load(ws, check).calibration.n_labeled == check.dataset.n_rows
    assert not offers_reference_labels(check)
    assert add_demo(ws, key) == check == checks.last_used(ws)


@pytest.mark.parametrize("key", ["qa", "grades", "pairs"])
def test_reference_labels_are_not_offered_on_another_scale_or_with_the_sides_exchanged(ws, key):
    check = add_demo(ws, key)
    scale = check.panel.scale
    other = replace(scale, pair=scale.pair[::-1]) if scale.pair else scales.parse("1-10")
    assert not offers_reference_labels(replace(check, panel=replace(check.panel, scale=other)))


def test_the_systems_demo_has_a_winner_and_one_bad_week_and_says_whose_labels_show_it(ws):
    unlabelled = add_demo(ws, "systems")
    for brief in analyses.briefs(ws, evaluation.load(ws, unlabelled)).values():
        assert "Labels" not in brief.facts
    briefs = analyses.briefs(ws, evaluation.load(ws, add_reference_labels(ws, unlabelled)))
    assert [brief.decision for brief in briefs.values()] == ["v2 is better", "Quality has fallen"]
    assert all("model-labelled" in brief.facts["Labels"][0] for brief in briefs.values())
    for brief in briefs.values():
        charts = [chart.to_json() for section in brief.sections for chart in section.charts()]
        assert charts and "people" not in str([brief, charts])
