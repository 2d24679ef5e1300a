"""A check file carries what its calibration knew, and `run` acts on it."""

import json
import re
import tomllib
from html import escape
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import kappalab
from tests.needs import shared


def rows(model, n_rows, false_pass, false_fail, passing=0.5, seed=0):
    rng = np.random.default_rng(seed)
    ok = rng.random(n_rows) < passing
    wrong = rng.random(n_rows) < np.where(ok, false_fail, false_pass)
    texts = [f"{model} {seed} {n}" for n in range(n_rows)]
    return pl.DataFrame({"text": texts, "model": model, "ok": ok, "j": ok ^ wrong})


def export(*parts, **options):
    text = kappalab.calibrate(pl.concat(parts), "ok", "column:j", **options).to_toml()
    Path("check.toml").write_text(text)
    return text


@pytest.mark.parametrize("by", ["", "--by generator"])
def test_one_generators_rows_get_no_correction_from_the_errors_on_two(command, ws, by):
    both = pl.read_parquet(shared("data/generation_data_to_text.parquet"))
    both = both.filter(pl.col("generator").is_in(["gpt4o", "gemma2"]))
    both.write_parquet("both.parquet")
    command(f"calibrate both.parquet --labels human_pass --judge column:judge_o3_mini {by}")
    command("export check.toml")
    in_memory = kappalab.calibrate(both, "human_pass", "column:judge_o3_mini").to_toml()
    known = [tomllib.loads(t)["calibration"] for t in (Path("check.toml").read_text(), in_memory)]
    assert known[0]["uneven"] == known[1]["uneven"]
    assert not any(each["by"].startswith(("human", "judge")) for each in known[0]["uneven"])
    for one in both.partition_by("generator"):
        one.drop("human_pass").write_parquet("one.parquet")
        done = command("run one.parquet --check check.toml --json")
        found = json.loads(done.out)
        assert (done.status, found["corrected_pass_rate"]) == (0, None)
        assert 'differ by "generator"' in found["why_not_corrected"]
        assert "do not trust" in found["warnings"][0]
        assert all(warning in done.err for warning in found["warnings"])


def test_errors_that_differ_by_slice_withhold_the_correction_only_from_another_mix():
    export(rows("a", 400, 0.02, 0.02), rows("b", 400, 0.25, 0.02))
    a, b = rows("a", 200, 0.02, 0.02, seed=1), rows("b", 200, 0.25, 0.02, seed=1)
    corrected = {}
    for name, new in {
        "same mix": pl.concat([a, b]),
        "one": a,
        "a new one": a.with_columns(model=pl.lit("c")),
        "not told": a.drop("model"),
    }.items():
        found = kappalab.run(new, check="check.toml")
        [warning] = found.warnings
        assert re.search(r'by "model": the false pass rate ran from \d% on a to 2\d% on b', warning)
        assert "Warning: The panel" in found._repr_html_()
        corrected[name] = found.to_dict()["corrected_pass_rate"] is not None
    assert corrected == {"same mix": True, "one": False, "a new one": False, "not told": True}


def test_slices_that_differ_only_in_how_often_they_pass_keep_their_correction():
    export(rows("a", 500, 0.15, 0.02, passing=0.9), rows("b", 500, 0.15, 0.02, passing=0.2))
    found = kappalab.run(rows("b", 500, 0.15, 0.02, passing=0.2, seed=1), check="check.toml")
    content = found.to_dict()
    assert content["warnings"] == []
    assert content["corrected_pass_rate"]["value"] == pytest.approx(0.2, abs=0.05)
    assert escape(content["correction_assumes"]) in found._repr_html_()


def test_a_named_slice_of_lengths_warns_too():
    long = rows("a", 400, 0.3, 0.02).with_columns(pl.col("text") + " and so on" * 9)
    export(rows("a", 400, 0.02, 0.02, seed=1), long, by="length:text")
    [warning] = kappalab.run(long, check="check.toml").warnings
    assert 'differed by "length:text"' in warning


def test_a_file_of_format_1_gives_the_same_figure_and_says_what_it_lacks():
    old = rows("a", 400, 0.2, 0.2)
    text = export(old, target_kappa=0.9)
    now = kappalab.run(old, check="check.toml").to_dict()
    Path("check.toml").write_text(re.sub(r"advice = .*\n|kappa_interval = \[[^]]*]\n", "", text))
    before = kappalab.run(old, check="check.toml").to_dict()
    assert now["corrected_pass_rate"]["value"] == before["corrected_pass_rate"]["value"]
    assert ["do not trust" in warning for warning in now["warnings"]] == [True]
    assert ["Export the check again" in warning for warning in before["warnings"]] == [True]


def test_what_was_known_of_another_panel_is_not_said():
    old = rows("a", 400, 0.2, 0.2)
    export(old, target_kappa=0.9)
    assert kappalab.run(old, "column:ok", check="check.toml").to_dict()["warnings"] == []
    assert kappalab.run(old, "column:j").to_dict()["warnings"] == []
