"""What is said of grades, classes and pairs."""

import re
from dataclasses import replace

import numpy as np
import pytest

from kappalab.calc.agreement.leanings import of_both_orders
from kappalab.calc.calibration import calibrate
from kappalab.calc.codes import NONE, PENDING, SIDE_A, SIDE_B
from kappalab.calc.context import Context
from kappalab.domain import PASS_FAIL, Aggregate, Estimate, Label, Scale, Undefined
from kappalab.report import errors, wording
from kappalab.report.formats import notebook
from kappalab.report.sections import advice, classes, grades, live, matrix, overview, sides
from kappalab.scales import PAIRWISE, parse

GRADES, CLASSES = parse("1-5"), parse(["<b>", "skip", "0"])
SIDES = [SIDE_A, SIDE_B] * 30


def held(verdicts, labels, scale, **context):
    verdicts, labels = np.array(verdicts, np.int8), np.array(labels, np.int8)
    if scale.is_pairwise:
        context.setdefault("longer", np.resize(np.int8([0, 0, 2, 2]), len(labels)))
    context = Context(scale=scale, **context)
    return calibrate({"j": verdicts}, labels, Aggregate.MAJORITY, context=context)


def in_both_orders(first, swapped, labels=SIDES):
    orders = np.array([first, swapped], np.int8)
    return held(of_both_orders(orders), labels, PAIRWISE, orders={"j": orders})


@pytest.mark.parametrize("scale", [PASS_FAIL, GRADES, CLASSES, PAIRWISE])
def test_the_kinds_of_error_hold_every_wrong_cell_once(scale):
    assert (sum(kind.cells for kind in errors.kinds(scale)) == 1 - np.eye(scale.size)).all()


@pytest.mark.parametrize(
    ("gap", "said"),
    [
        (
            (-0.9, -1.04, -0.8),
            "is 0.9 of a grade harsher than the labels (95% interval 0.8 to 1.0)",
        ),
        ((1.5, 1.2, 1.8), "is 1.5 grades milder than the labels (95% interval 1.2 to 1.8)"),
        (
            (0.04, 0.01, 0.07),
            "is 0.04 of a grade milder than the labels (95% interval 0.01 to 0.07)",
        ),
        ((-0.4, -0.9, 0.1), "is not clearly harsher or milder than the labels"),
    ],
)
def test_harshness_has_a_direction_only_where_its_interval_does(gap, said):
    assert grades.harshness(Estimate(*gap, 50)).startswith(said)


def test_a_harsh_judge_is_told_so_and_offered_a_mapping():
    found = held([0, 1, 2, 3] * 15, [1, 2, 3, 4] * 15, GRADES)
    harsh, mapping = advice.what_to_try(found)
    assert "1.0 grades harsher than the labels" in harsh and "Mapping the grades of j" in mapping
    desk = live.figures(found, 0, 0)
    assert desk["error_titles"] == ["← too high", "too low →"]
    assert desk["judges"][0]["errors"] == [0, 60]


def test_classes_have_precision_and_recall_and_the_advice_names_the_most_confused():
    found = held([0] * 15 + [1] * 25 + [2] * 20, [0] * 20 + [1] * 20 + [2] * 20, CLASSES)
    [lines] = classes.of(found).tables
    assert [(line["Precision"].split()[0], line["Recall"].split()[0]) for line in lines] == [
        ("100%", "75%"),
        ("80%", "100%"),
        ("100%", "100%"),
    ]
    assert '"skip" where the label is "<b>", on 5 rows' in advice.what_to_try(found)[0]
    [chart] = matrix.of(found).charts()
    assert "<b>" not in notebook.of_calibration(found) + str(chart.to_dict())


def test_of_a_hundred_classes_the_most_confused_are_shown():
    labels = np.arange(300) % 100
    found = held(np.where(labels == 97, 60, labels), labels, parse([f"c{n}" for n in range(100)]))
    codes = matrix.codes_shown(found)
    assert len(codes) == 16 and {60, 97} <= set(codes)
    [lines] = classes.of(found).tables
    assert (len(lines), lines[0]["Class"], lines[1]["Class"]) == (20, "c60", "c97")


@pytest.mark.parametrize("labels", [SIDES, SIDES[:4] + [NONE] * 56])
def test_a_judge_that_always_answers_a_is_told_so_first(labels):
    asked = in_both_orders([SIDE_A] * 60, [SIDE_B] * 60, labels)
    for found in (asked, held([SIDE_A] * 60, labels, PAIRWISE)):
        assert advice.what_to_try(found)[0].startswith('Position bias: j always answers "A".')
    [said] = sides.by_position(asked).answer
    assert said.startswith("j flips on 100%") and said.endswith("favours the side shown first.")


def test_a_steady_judge_has_no_bias_and_one_order_is_said_to_tell_nothing():
    steady = in_both_orders(SIDES, SIDES)
    assert advice.what_to_try(steady) == []
    assert "no clear lean" in sides.by_position(steady).answer[0]
    section = sides.by_position(held(SIDES, SIDES, PAIRWISE))
    assert "Only one order is recorded for j" in section.answer[0] and not section.tables
    assert isinstance(sides.flips(held(SIDES, SIDES, PAIRWISE).findings.biases["j"]), Undefined)


def test_a_judge_that_goes_by_length_is_told_so():
    longer = np.resize(np.int8([SIDE_A, SIDE_A, SIDE_B, SIDE_B]), 60)
    found = held(longer, SIDES, PAIRWISE, longer=longer)
    assert advice.what_to_try(found)[0].startswith("Length bias: j chooses the longer answer")
    [[line]] = sides.by_length(found).tables
    assert line["More than the labels"].startswith("+50%")


@pytest.mark.parametrize("scale", [GRADES, CLASSES, PAIRWISE])
@pytest.mark.parametrize("verdicts", [[0, 1, 2, 2] * 10, [0] * 40, [NONE] * 40])
def test_no_word_of_pass_or_fail_where_there_is_none(scale, verdicts):
    found = held(verdicts, [0, 1, 2, 0] * 10, scale)
    glance = overview.of_checks({"check": found})
    said = [notebook.of_calibration(found), live.figures(found, 0, 0), advice.paragraphs(found)]
    assert not re.findall(
        r"(?i)pass|fail|\bnone\b|\bnan\b", f"{said}{glance.meaning}{glance.tables}"
    )


def test_the_overview_gives_each_check_the_figures_of_its_scale():
    cut = Scale(values=GRADES.values, pass_from="4")
    every = {"cut": held([1, 3, 4, 4], [1, 1, 4, 4], cut), "pairs": held(SIDES, SIDES, PAIRWISE)}
    [lines] = overview.of_checks(every).tables
    assert [(n["Verdicts"], n["Judged pass rate"], n["True pass rate"]) for n in lines] == [
        ("judged mean 4.00", "75%", "50%"),
        ("A 50%, tie 0%, B 50%", "–", "–"),
    ]


def test_the_overview_answers_first_and_says_which_pass_rate_to_believe():
    labels = [0, 1, 1, 1] * 50
    verdicts = {"good": labels, "lax": [1] * 200, "harsh": [0, 0, 0, 1] * 50}
    every = {name: held(given, labels, PASS_FAIL) for name, given in verdicts.items()}
    every["new"] = held(labels, [NONE] * 200, PASS_FAIL)
    assert overview.of_checks(every).answer == [
        "The judges can be trusted on 1 of 4 checks.",
        "On “harsh”, 75% of the rows pass by the labels, where the judge alone would say 25%.",
        "1 check has no labels to go by.",
    ]
    pending = held([0] * 8 + [PENDING] * 192, labels, PASS_FAIL)
    assert overview.of_checks({"it": pending}).answer == [
        "The judges cannot yet be trusted on any check."
    ]


def test_a_skip_has_brackets_only_beside_a_value_of_that_name():
    assert [wording.label_title(Label.SKIP, s) for s in (PASS_FAIL, CLASSES)] == ["skip", "(skip)"]


def test_a_judge_that_can_be_trusted_is_not_to_be_changed_for_a_slight_harshness():
    found = held([0, 1, 1, 2, 4] * 30, [0, 1, 2, 3, 4] * 30, GRADES)
    said = " ".join(advice.what_to_try(found))
    assert advice.decision(found) == "Trust it"
    assert "harsher" in said and "try another" not in said


def test_a_cure_that_several_causes_share_is_named_once():
    from_4 = replace(GRADES, pass_from="4")
    harsh = held([0, 1, 2, 2] * 15, [1, 2, 3, 4] * 15, from_4)
    longer = np.int8([SIDE_A, SIDE_A, SIDE_B, SIDE_B] * 30)
    orders = np.array([longer, np.where(np.arange(120) % 3, longer, SIDE_B)], np.int8)
    orders[0, ::3] = SIDE_A
    swayed = in_both_orders(*orders, labels=SIDES * 2)
    for found, causes in ((harsh, ("harsher", "false fails")), (swayed, ("Position", "Length"))):
        said = " ".join(advice.what_to_try(found))
        assert all(cause in said for cause in causes) and said.count("or try another") == 1


def test_the_overview_says_how_many_of_the_labels_have_a_verdict():
    labels = [0, 1] * 100
    some, every = (held(labels[:n] + [PENDING] * (200 - n), labels, PASS_FAIL) for n in (45, 200))
    [lines] = overview.of_checks({"some": some, "every": every}).tables
    assert [line["Labels"] for line in lines] == ["200 (45 with a verdict)", "200"]
