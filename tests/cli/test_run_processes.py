"""Runs that need a process of their own: to be killed, or to meet another."""

import random
import shlex
import sys
import threading
from collections import Counter
from datetime import timedelta
from pathlib import Path

import polars as pl
import pytest

from kappalab.domain import RunState
from kappalab.runner.job import finish
from kappalab.runner.options import RunOptions
from kappalab.workspace.judging import runs, verdicts
from kappalab.workspace.labelling import labels
from tests.lab import (
    JUDGE,
    PROMPT,
    numbers,
    reviews,
    rightly,
    times_asked,
    truth,
    wait_until,
)
from tests.needs import ROOT
from tests.processes import fork
from tests.stand_in import KEY, Cut, Hang, Status

LOG = Path("run.log")


@pytest.fixture
def launch(server):
    """Starts `kappalab run` on reviews.csv. What it says goes to LOG."""
    started = []

    def launch(judge, *options):
        command = ["kappalab", "run", "reviews.csv", "--judge", judge]
        command += ["--prompt", PROMPT, "--column", "review", "--out", "out.csv", *options]
        started.append(fork(command, LOG))
        return started[-1]

    yield launch
    for process in started:
        process.kill()
        process.join()


def test_500_rows_get_500_right_verdicts_through_faults_and_a_kill(
    lab, server, launch, monkeypatch
):
    judge = f"{JUDGE}?timeout=1"
    faults = [Status(429, KEY, {"Retry-After": "0.05"}), Status(500, KEY), Hang(), Cut()]
    attempts, served, asked_though_stored = Counter(), Counter(), []
    reviews(500).write_csv("reviews.csv")
    check = lab.check(500, judge)
    [llm] = lab.ws.judges(check)
    given = labels.current(lab.ws, check).codes

    def is_stored(number):
        return list(verdicts.results(lab.ws, check, given, [number]).values()) != [[None]]

    def answer(call):
        [number] = numbers(call)
        if attempts[number] and is_stored(number):
            asked_though_stored.append(number)
        attempts[number] += 1
        dice = random.Random(f"{number} {attempts[number]}")
        fault = dice.choice(faults) if dice.random() < 0.3 else None
        served[type(fault)] += 1
        return fault or rightly(call)

    server.answer = answer
    first = launch(judge, "--concurrency", "16")
    wait_until(lambda: len(server.calls) > 300)
    first.kill()
    first.join()
    assert 100 < lab.account(check).n_verdicts < 500

    monkeypatch.setattr("kappalab.store.runs.SILENCE", timedelta(seconds=1))
    finish(runs.start(lab.ws, check, RunOptions(concurrency=16), queue_up=True))
    assert lab.passes(check) == truth(500)
    assert asked_though_stored == []
    assert served[Hang] and served[Cut] and served[type(None)] < 0.75 * served.total()
    assert verdicts.runs_of(lab.ws, check.dataset, llm)[0].state is RunState.INTERRUPTED
    assert KEY not in LOG.read_text()


def test_a_second_process_waits_for_the_first_and_asks_nothing_twice(lab, server, launch):
    gate = threading.Event()
    server.answer = lambda call: gate.wait(90) and rightly(call)
    reviews(20).write_csv("reviews.csv")
    jobs = lab.start(lab.check(20))
    second = launch(JUDGE)
    wait_until(lambda: "0 of 20, waiting" in LOG.read_text())  # the first one's progress
    assert "about 20 calls" in LOG.read_text().splitlines()[0]
    gate.set()
    finish(jobs)
    second.join(60)
    assert second.exitcode == 0
    assert (pl.read_csv("out.csv")["verdict"] == "pass").to_list() == truth(20)
    assert times_asked(server) == dict.fromkeys(range(20), 1)


def test_a_rerun_with_every_verdict_cached_does_not_import_litellm(command, server):
    reviews(5).write_csv("reviews.csv")
    line = ["run", "reviews.csv", "--judge", JUDGE, "--prompt", PROMPT, "--column", "review"]
    assert command(shlex.join(line)).status == 0
    python = [sys.executable, "-X", "importtime", "-m", "kappalab"]
    again = fork([*python, *line, "--max-cost", "1"], LOG, {"PYTHONPATH": str(ROOT / "core")})
    again.join(90)
    assert (again.exitcode, len(server.calls)) == (0, 5)
    assert "kappalab.judges.llm.model" in LOG.read_text()
    assert "litellm" not in LOG.read_text()
