"""One input gives one set of figures, whichever way it goes in."""

import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import kappalab
from tests.samples import cells
from tests.stand_in import Say

N = 50
_dice = np.random.default_rng(0)
DEFECT = _dice.random(N) < 0.4


def noisy(wrong, missing):
    """1 marks a defect."""
    said = pl.Series((DEFECT ^ (_dice.random(N) < wrong)).astype(int))
    return said.set(pl.Series(_dice.random(N) < missing), None)


ROWS = pl.DataFrame(
    {
        "review": [f"{'Torn' if bad else 'Fine'} mug {n}" for n, bad in enumerate(DEFECT)],
        "shop": [f"shop {n % 7}" for n in range(N)],
        "ann": noisy(0.1, 0.3),
        "bo": noisy(0.1, 0.5),
        "old": noisy(0.2, 0.1),
        "risk": (DEFECT + _dice.normal(0, 0.5, N)).round(2),
    }
)
JUDGES = ["column:old", "score:risk<0.5", "openai:m"]
CHECK = "--prompt Whole. --column review --fail-value 1 " + " ".join(
    f"--judge '{j}'" for j in JUDGES
)
GOAL = "--labels ann --labels bo --group shop --by shop --target-kappa 0.5 --json"


def verdict(review):
    return "Hmm." if "7" in review else "pass" if "Fine" in review else "fail"


@pytest.mark.filterwarnings("ignore:.*looks like a copy")
@pytest.mark.parametrize(("rule", "sample"), [("exclude", None), ("fail", 20)])
def test_command_api_check_file_report_and_export_agree(command, llm, rule, sample):
    llm.answer = lambda call: Say([verdict(row["review"]) for row in call.rows])
    ROWS.write_csv("rows.csv")
    run = f"--sample {sample or N} --batch-size {N}"
    line = f"calibrate rows.csv {CHECK} --aggregate all --no-verdict {rule} {GOAL} {run}"
    first = json.loads(command(line).out)
    assert (first["judges"]["openai:m"]["n_no_verdict"] > 0) == (rule == "exclude")
    assert (first["n_pending"] > 0) == bool(sample)

    command("export check.toml")
    assert json.loads(command("calibrate --json --report r.json").out) == first
    assert json.loads(Path("r.json").read_text()).items() > first.items()
    again = f"calibrate rows.csv --check check.toml {GOAL} {run} --db other.db --baseline r.json"
    moved = {"figures": [], "settings": [], "beyond_noise": []}
    drift = {"drift": moved | {"drifted": False, "paired": True}}
    assert json.loads(command(again).out) == first | drift

    goal = {"group": "shop", "by": "shop", "target_kappa": 0.5, "sample": sample, "batch_size": N}
    check = {"judges": JUDGES, "prompt": "Whole.", "columns": "review", "aggregate": "all"}
    check |= {"no_verdict": rule, "fail_values": 1}
    named = {name: name for name in ("ann", "bo")}
    for options in (check, check | {"db": "api.db"}, {"check": "check.toml"}):
        assert kappalab.calibrate("rows.csv", named, **options, **goal).to_dict() == first
    if not sample:  # which rows it holds goes by all their cells
        listed = {name: ROWS[name].to_list() for name in named}
        assert kappalab.calibrate(ROWS, listed, check="check.toml", **goal).to_dict() == first

    command("export out.csv")
    assert cells(kappalab.calibrate("out.csv", "label", "column:verdict")) == cells(first)
