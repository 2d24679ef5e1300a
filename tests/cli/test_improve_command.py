import json
import re
from pathlib import Path

import polars as pl
import pytest

from kappalab.workspace.defining import checks
from tests.stand_in import Say
from tests.topics import (
    GOOD,
    JUDGE,
    TOO_STRICT,
    WEAK,
    proposing,
    reviews,
    weak_check,
    writes_prompts,
)

ON_FILE = f"improve reviews.csv --labels human --judge {JUDGE} --prompt '{WEAK}' --column review"
QUICK = "--batch-size 100"


def test_a_suggestion_is_printed_and_waits_for_the_user(command, llm, ws):
    reviews().write_csv("reviews.csv")
    llm.answer = proposing(TOO_STRICT, f"{GOOD}\x1b[2J")
    status, out, err = command(f"{ON_FILE} {QUICK}")
    assert status == 0
    assert all(text in out for text in ("Sellers: They pass.", GOOD, "The gain is real."))
    assert "\x1b" not in out
    assert "restore version 2" in err
    assert checks.every(ws)[0].panel.prompt == WEAK


def test_the_manuals_example_exports_the_better_prompt(command, ws, llm):
    manual = (Path(__file__).parents[2] / "docs" / "improving.md").read_text(encoding="utf-8")
    [example] = re.findall(r"```sh\n(.*?)```", manual, re.DOTALL)
    reviews(48).write_csv("reviews.csv")
    llm.answer = proposing(GOOD)
    line = example.replace("\\\n", "").removeprefix("kappalab")
    assert command(f"{line} {QUICK}").status == 0
    command("export check.toml")
    assert f'prompt = "{GOOD}"' in Path("check.toml").read_text(encoding="utf-8")


@pytest.mark.parametrize(("n_rows", "prompt"), [(80, GOOD), (24, WEAK)])
def test_accept_takes_only_a_real_gain(command, llm, ws, n_rows, prompt):
    weak_check(ws, reviews(n_rows))
    llm.answer = proposing(GOOD)
    found = json.loads(command(f"improve --accept --json {QUICK}").out)
    assert found["best"]["prompt"] == GOOD
    assert found["best"]["held_out"]["n_fixed"] > 0
    assert found["accepted"] == found["real_gain"] == (prompt == GOOD)
    assert found["n_calls"] == len(llm.calls)
    assert checks.every(ws)[0].panel.prompt == prompt


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ("reviews.csv", "--labels COLUMN"),
        ("--prompt Other", "go with a FILE"),
        ("--rewrites 0", "Give 1 to 10"),
        ("--group shop", 'no column "shop"'),
        ("--writer column:human", "no LLM"),
        ("--max-calls 5", "budget is too small"),
    ],
)
def test_bad_input_holds_no_row_out_and_makes_no_call(command, llm, ws, options, said):
    check = weak_check(ws)
    status, _, err = command(f"improve {options}")
    assert (status, said in err, llm.calls, checks.every(ws)) == (2, True, [], [check]), err


SCALES = {
    "--scale 1-5 --rubric 5=Best. --column first": (["2", "4", "5"], '- "5": Best.'),
    "--scale red,green,blue --column first": (["red", "green", "blue"], "into classes"),
    "--scale pairwise --pair first --pair second": (["A", "tie", "B"], 'A is the cell "first"'),
}


@pytest.mark.parametrize("options", SCALES)
def test_a_prompt_is_improved_on_every_scale(command, ws, llm, options):
    values, told = SCALES[options]
    rows = [(f"one {n}", f"two {n}", values[n % 3]) for n in range(75)]
    pl.DataFrame(rows, ["first", "second", "human"], orient="row").write_csv("rows.csv")

    def value(row, call):
        side, number = next(iter(row.values())).split()
        return values[:: 1 if side == "one" else -1][int(number) % 3 if GOOD in call.text else 1]

    llm.answer = lambda call: (
        json.dumps({"kinds": [], "rewrites": [{"idea": "Look.", "prompt": GOOD}]})
        if writes_prompts(call)
        else Say([value(row, call) for row in call.rows])
    )
    line = f"improve rows.csv --labels human --judge {JUDGE} --prompt Vague. --json {QUICK}"
    found = json.loads(command(f"{line} {options}").out)
    after = {"kappa": 1, "n_wrong": 0, "false_pass": None, "false_fail": None}
    assert (found["real_gain"], found["best"]["held_out"]["after"]) == (True, after)
    [writing] = filter(writes_prompts, llm.calls)
    assert told in writing.text
    assert [row["(label)"] for row in writing.rows[:10]] == [values[0], values[2]] * 5
