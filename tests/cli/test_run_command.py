"""`kappalab run` and `calibrate` with LLM judges, in this process: litellm is loaded but once."""

import json
import socket
import sys
from pathlib import Path
from types import SimpleNamespace

import polars as pl
import pytest

from kappalab.cli import main
from kappalab.workspace.loading import datasets
from tests.lab import BROKEN, JUDGE, PROMPT, numbers, reviews, rightly, truth
from tests.stand_in import KEY, Status

CHECK = ("reviews.csv", "--prompt", PROMPT, "--column", "review", "--judge", JUDGE)
WORDS = ["pass" if passed else "fail" for passed in truth(30)]


def write_reviews(n_rows):
    ok = pl.Series([*WORDS[:10], *[None] * 20])
    reviews(30).with_columns(ok=ok).head(n_rows).write_csv("reviews.csv")


@pytest.fixture
def kappalab(server, ws, monkeypatch, capfd):
    write_reviews(30)

    def kappalab(*arguments):
        monkeypatch.setattr(sys, "argv", ["kappalab", *arguments])
        with pytest.raises(SystemExit) as ended:
            main()
        out, err = capfd.readouterr()
        return SimpleNamespace(status=ended.value.code, out=out, err=err)

    return kappalab


def written():
    return pl.read_csv("out.csv")["verdict"].to_list()


def test_a_run_gives_an_estimate_before_and_an_account_after(kappalab):
    write_reviews(12)
    ran = kappalab("run", *CHECK, "--judge", "openai:homemade", "--out", "out.csv")
    assert (ran.status, written()) == (0, WORDS[:12])
    priced, unpriced = (
        [line for line in ran.err.splitlines() if line.startswith(judge)]
        for judge in (JUDGE, "openai:homemade")
    )
    assert "about 12 calls" in priced[0]
    assert "1,200 tokens in and 240 out, cost $0.0003" in priced[-1]
    assert "s a call" in priced[-1]
    assert "cost unknown" in unpriced[0]
    assert "cost unknown" in unpriced[-1]
    assert "nothing left to ask" in kappalab("run", *CHECK).err


@pytest.mark.parametrize(
    ("fault", "named", "most_calls"),
    [
        (Status(429, {"error": {"code": "insufficient_quota"}}), "quota is used up", 8),
        (Status(401, "Incorrect API key"), "key was refused", 8),
        (Status(404, "model_not_found"), 'no model "gpt-4o-mini"', 8),
        (Status(429, "Slow down", {"Retry-After": "3600"}), "over five minutes", 8),
        (Status(500, "Oops", {"Retry-After": "0.3"}), "fails on every row", 80),
    ],
)
def test_a_fault_that_no_row_escapes_is_named_early(kappalab, server, fault, named, most_calls):
    server.answer = lambda call: fault
    ran = kappalab("run", *CHECK)
    assert ran.status == 3
    assert ran.err.count(named) == 1
    assert "0 verdicts, 30 pending" in ran.err
    assert len(server.calls) <= most_calls


def test_a_missing_key_is_named_without_a_call(kappalab, server, monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY")
    ran = kappalab("run", *CHECK)
    assert (ran.status, server.calls) == (3, [])
    assert "Set OPENAI_API_KEY" in ran.err
    assert "30 pending" in ran.err


def test_a_dead_server_is_named(kappalab, monkeypatch):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{deaf.getsockname()[1]}/v1"
        monkeypatch.setenv("OPENAI_BASE_URL", url)
        ran = kappalab("run", *CHECK)
    assert ran.status == 3
    assert f"Nothing answers at {url}" in ran.err
    assert "30 pending" in ran.err


def test_the_cost_limit_ends_with_status_3_and_the_verdicts_so_far(kappalab, server):
    ran = kappalab("run", *CHECK, "--max-cost", "0.0004", "--out", "out.csv")
    assert ran.status == 3
    assert "cost limit of $0.0004" in ran.err
    assert 0 < len(server.calls) == 30 - written().count(None) < 15


def test_rows_with_no_verdict_are_left_out_or_count_as_fails_until_a_retry(kappalab, server):
    def figures(*options):
        ran = kappalab("calibrate", *CHECK, "--labels", "ok", "--json", "--labeled-only", *options)
        found = json.loads(ran.out)
        return found["n_labeled"], found["false_fail"], "--retry" in ran.err, len(server.calls)

    server.answer = lambda call: "Hmm." if numbers(call) == [0] else rightly(call)
    assert figures() == (9, 0, True, 11)
    server.answer = rightly
    assert figures("--no-verdict", "fail") == (10, 1, True, 11)
    assert figures("--retry") == (10, 0, False, 12)


def test_the_messages_of_row_errors_are_shown_as_plain_text(kappalab, server):
    write_reviews(8)
    fault = Status(400, "No \x1b[31mthanks")
    server.answer = lambda call: fault if numbers(call)[0] < 4 else rightly(call)
    ran = kappalab("run", *CHECK)
    assert ran.status == 0
    assert "4 rows: The request was rejected (HTTP 400: No  [31mthanks)." in ran.err


def test_pending_rows_never_count_as_fails(kappalab):
    kappalab("run", *CHECK, "--sample", "4", "--no-verdict", "fail", "--out", "out.csv")
    assert written().count(None) == 26


def test_repeats_report_flips(kappalab, server):
    server.answer = lambda call: len(server.calls) != 1
    ran = kappalab("run", *CHECK, "--sample", "4", "--repeats", "2", "--concurrency", "1")
    assert "flips on 25" in ran.err


def test_an_export_has_the_verdicts_in_a_shell_without_the_base_url(kappalab, server, monkeypatch):
    kappalab("run", *CHECK, "--batch-size", "10")
    for name in server.env:
        monkeypatch.delenv(name)
    assert (kappalab("export", "out.csv").status, written()) == (0, WORDS)


def test_a_dataset_deleted_during_the_run_is_named(kappalab, ws, server):
    def answer(call):
        datasets.delete(ws, datasets.last_used(ws))
        return True

    server.answer = answer
    ran = kappalab("run", *CHECK, "--concurrency", "1", "--out", "out.csv")
    assert (ran.status, len(server.calls)) == (3, 1)
    assert "was deleted" in ran.err


def test_a_key_that_the_server_echoes_is_written_nowhere(kappalab, server, tmp_path, caplog):
    def echo(call):
        said = f"You sent {call.headers['authorization']}"
        error = {"error": {"message": said}}
        if call.model == "locked":
            return Status(401, error)
        answers = [
            json.dumps({"reason": said, "verdict": "fail"}),
            said,
            Status(400, error),
            Status(400, f"Over the context length. {said}"),
            Status(500, error, BROKEN.headers),
        ]
        return answers[number] if (number := numbers(call)[0]) < len(answers) else rightly(call)

    write_reviews(10)
    server.answer = echo
    ran = [
        kappalab("run", *CHECK, "--judge", "openai:locked", "--out", "out.csv"),
        kappalab("calibrate", *CHECK, "--labels", "ok", "--report", "report.html"),
        kappalab("calibrate", "--json", "--report", "report.json"),
        kappalab("export", "export.jsonl"),
    ]
    assert [command.status for command in ran] == [3, 0, 0, 0]
    assert "You sent Bearer [key]" in ran[0].err
    assert "You sent Bearer [key]" in Path("report.html").read_text()
    # `ws` holds the workspace open, so that its write-ahead log is still there to be searched.
    files = b"".join(path.read_bytes() for path in tmp_path.iterdir())
    assert b"HTTP 500: You sent Bearer [key]" in files
    assert KEY.encode() not in files
    assert KEY not in repr(ran) + caplog.text
