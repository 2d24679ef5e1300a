import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from benchmarks.replay import draw, kappa
from benchmarks.tables import simulate
from kappalab.calc.agreement.panel import as_counted, combine
from kappalab.calc.agreement.settling import HALF_SETTLED, NOT_ASKED, OWED, needless, settling
from kappalab.calc.calibration import calibrate
from kappalab.calc.codes import NONE, PASS, PENDING, decided
from kappalab.calc.context import Context
from kappalab.calc.estimation.correction import ErrorRates
from kappalab.calc.quality.sample import sample_of
from kappalab.domain import PASS_FAIL, SIDES, Aggregate, Estimate, NoVerdictRule, Scale, ScaleKind
from kappalab.report.charts import plots
from kappalab.report.sections import overview
from kappalab.report.sections.run_summary import RunSummary

SCALES = [
    PASS_FAIL,
    Scale(ScaleKind.GRADED, tuple("123")),
    Scale(ScaleKind.GRADED, tuple("12345")),
    Scale(ScaleKind.CLASSES, tuple("ab")),
    Scale(ScaleKind.CLASSES, tuple("abcd")),
    Scale(ScaleKind.PAIRWISE, SIDES),
]
N_ROWS = 24
LINES = {s: arrays(np.int8, N_ROWS, elements=st.integers(NONE, s.size - 1)) for s in SCALES}
MASKS = arrays(np.bool_, N_ROWS)
TABLE = simulate([1.0, 1.0, 1.3], 4000)
RATES = ErrorRates(Estimate(0.1, 0.08, 0.12, 200), Estimate(0.1, 0.08, 0.12, 200))


def run(answers, labelled, aggregate, scale=PASS_FAIL, known=None):
    """The verdicts that a run in turn comes by, and the rows that each judge is spared."""
    known = dict(known or {name: np.full_like(codes, PENDING) for name, codes in answers.items()})
    spared = {}
    for name, codes in answers.items():
        spared[name] = needless(name, known, labelled, aggregate, scale)
        known[name] = np.where(spared[name], np.int8(PENDING), codes)
    return known, spared


def read(known, spared, labelled, aggregate, scale=PASS_FAIL, rule=NoVerdictRule.EXCLUDE):
    counted = as_counted(known, rule)
    found = settling(known, counted, list(known), spared, labelled, aggregate, scale)
    return found, found.panel if found else combine(counted.values(), aggregate, scale)


@st.composite
def panels(draw, scale):
    answers = {f"j{n}": draw(LINES[scale]) for n in range(draw(st.integers(2, 6)))}
    return answers, draw(MASKS), draw(st.sampled_from(NoVerdictRule))


def every_scale_and_aggregate(test):
    by_scale = pytest.mark.parametrize("scale", SCALES, ids=lambda s: f"{s.kind}{s.size}")
    test = settings(max_examples=25, deadline=None)(given(data=st.data())(test))
    return by_scale(pytest.mark.parametrize("aggregate", Aggregate)(test))


@every_scale_and_aggregate
def test_settling_gives_the_verdicts_of_a_full_run(scale, aggregate, data):
    answers, labelled, rule = data.draw(panels(scale))
    cached = {
        name: np.where(data.draw(MASKS), codes, np.int8(PENDING)) for name, codes in answers.items()
    }
    known, spared = run(answers, labelled, aggregate, scale, cached)
    found, panel = read(known, spared, labelled, aggregate, scale, rule)
    assert (panel == combine(as_counted(answers, rule).values(), aggregate, scale)).all()
    assert all((known[name] == codes)[labelled].all() for name, codes in answers.items())
    assert not (found and found.is_partial(None))


@every_scale_and_aggregate
def test_under_another_panel_a_row_is_right_or_pending_until_the_next_run(scale, aggregate, data):
    answers, labelled, rule = data.draw(panels(scale))
    known, spared = run(answers, labelled, data.draw(st.sampled_from(Aggregate)), scale)
    names = data.draw(st.lists(st.sampled_from(list(answers)), min_size=1, unique=True))
    answers, known, spared = ({n: each[n] for n in names} for each in (answers, known, spared))
    full = combine(as_counted(answers, rule).values(), aggregate, scale)
    found, panel = read(known, spared, labelled, aggregate, scale, rule)
    assert ((panel == full) | (panel == PENDING)).all()
    assert (panel == PENDING).any() == bool(found and found.is_partial(None))
    known, more = run(answers, labelled, aggregate, scale, known)
    spared = {name: rows | more[name] for name, rows in spared.items()}
    assert (read(known, spared, labelled, aggregate, scale, rule)[1] == full).all()


def calibration(labels, before=None, then=Aggregate.MAJORITY, **context):
    """Settled under `majority` on the labels `before`, and read under `then`."""
    asked = decided(labels if before is None else before)
    known, spared = run(TABLE.verdicts, asked, Aggregate.MAJORITY)
    found, _ = read(known, spared, decided(labels), then)
    return calibrate(known, labels, then, context=Context(settling=found, **context))


def test_the_third_of_three_is_asked_only_where_the_others_differ():
    known, _ = run(TABLE.verdicts, np.full(4000, False), Aggregate.MAJORITY)
    assert (decided(known["j2"]) == (known["j0"] != known["j1"])).all()


@pytest.mark.parametrize("how", ["random", "most informative"])
def test_the_whole_table_is_estimated_as_after_a_full_run(how):
    labels = draw(TABLE, how, 500, 0)
    known = {"chosen_by": [] if how == "random" else list(TABLE.verdicts.values())}
    settled = calibration(labels, **known)
    full = calibrate(TABLE.verdicts, labels, Aggregate.MAJORITY, context=Context(**known))
    assert settled.confusion == full.confusion
    assert settled.judges["j2"].confusion == full.judges["j2"].confusion
    assert settled.warnings == full.warnings
    one, other = settled.findings, full.findings
    assert one.kappa().value == pytest.approx(other.kappa().value, abs=0.015)
    assert one.whole_table.pass_rate.value == pytest.approx(
        other.whole_table.pass_rate.value, abs=0.01
    )
    assert one.whole_table.of("j2").kappa == NOT_ASKED
    assert (sample_of(one).judged == sample_of(other).judged).all()
    if how == "random":
        assert one.kappa("j2").value == pytest.approx(kappa(TABLE.verdicts["j2"], labels))
    else:
        assert one.kappa("j2") == NOT_ASKED


def test_a_later_label_counts_for_the_panel_and_withholds_the_judge_that_owes_a_verdict():
    labels = draw(TABLE, "random", 200, 0)
    settled = calibration(labels, before=np.where(np.arange(4000) % 2, labels, NONE))
    assert settled.confusion == calibrate(TABLE.verdicts, labels, Aggregate.MAJORITY).confusion
    assert (settled.judges["j2"].n_labeled, settled.findings.kappa("j2")) == (0, NOT_ASKED)
    assert "that got a label later" in " ".join(settled.warnings)
    assert settled.findings.best_panel == settled.findings.gap("j0", "j2") == OWED
    assert [bar.text[-1] for bar in plots.errors(settled).data] == ["", ""]


def test_a_run_counts_the_calls_left_out_and_gives_no_rate_for_their_judge():
    labels = np.full(4000, NONE, np.int8)
    settled = RunSummary(calibration(labels).findings, RATES).to_dict()
    full = RunSummary(calibrate(TABLE.verdicts, labels, Aggregate.MAJORITY).findings, RATES)
    third = settled["judges"]["j2"]
    assert settled | {"judges": None} == full.to_dict() | {"judges": None}
    assert third["n_not_asked"] == np.sum(TABLE.verdicts["j0"] == TABLE.verdicts["j1"])
    assert (third["n_pending"], third["n_no_verdict"], third["pass_rate"]) == (0, 0, None)


def test_rates_are_withheld_while_another_aggregate_leaves_only_the_fails_settled():
    settled = calibration(draw(TABLE, "random", 200, 0), then=Aggregate.ALL)
    summary = RunSummary(settled.findings, RATES)
    assert (summary.to_dict()["pass_rate"], summary.corrected) == (None, HALF_SETTLED)
    assert overview.of_checks({"It": settled}).tables[0][0]["Judged pass rate"] == "–"
    passes = combine(TABLE.verdicts.values(), Aggregate.ALL) == PASS
    assert np.nanmean(sample_of(settled.findings).judged) == pytest.approx(passes.mean(), abs=0.08)
