"""Every feature at once, in a seeded random order, against a plain model of who said what."""

import random
from collections import Counter
from dataclasses import replace

import polars as pl
import pytest

from kappalab.domain import Aggregate, Label, NoVerdictRule, Overlap, Panel, Queue, Role
from kappalab.runner.job import finish
from kappalab.runner.options import RunOptions
from kappalab.workspace.calibrating import evaluation, exports, reports
from kappalab.workspace.defining import checks
from kappalab.workspace.held_out import held_out
from kappalab.workspace.improving import versions
from kappalab.workspace.judging import runs
from kappalab.workspace.labelling import disputes, live_figures, queues
from kappalab.workspace.loading import datasets, updates
from kappalab.workspace.session import opened
from tests.samples import PROMPT, add_check, cells, give

JUDGES = ("column:judge_a", "score:score_b>=0.5", "rule:regex?pattern=[0-5]$")
RULING = "the ruling"


class Story:
    def __init__(self, ws, seed):
        self.ws, self.dice = ws, random.Random(seed)
        self.with_ids = seed % 2
        self.said = {}  # by a row's text, and then by reviewer
        self.unsent = []
        self.held = {}
        panel = Panel(JUDGES, PROMPT, ("review",))
        self.id = add_check(ws, self.file(), panel, overlap=Overlap(0.6)).id

    @property
    def check(self):
        return checks.by_id(self.ws, self.id)

    def file(self):
        """Some of the same rows, a few of them edited, with fresh verdicts."""
        dice = self.dice
        rows = pl.DataFrame(
            {
                "id": f"r{number}",
                "review": "Edited " * (dice.random() < 0.1) + f"review {number}",
                "judge_a": dice.choice(["pass", "pass", "fail", ""]),
                "score_b": dice.random(),
            }
            for number in dice.sample(range(24), dice.randint(16, 24))
        )
        return rows if self.with_ids else rows.drop("id")

    def update(self):
        table = datasets.prepare("reviews.csv", self.file())
        updates.apply(self.ws, updates.compare(self.ws, self.check.dataset, table))

    def press(self, who, name, rows):
        for row in rows[: self.dice.randint(1, 6)]:
            self.unsent.append((who, name, row, self.dice.choice([*Label, Label.PASS, None])))

    def label(self):
        name = self.dice.choice([self.ws.reviewer, "Ann", "Bob"])
        is_owner = name == self.ws.reviewer
        who = self.ws if is_owner else self.ws.acting_as(name, Role.REVIEWER)
        queue = self.dice.choice([Queue.RANDOM, Queue.INFORMATIVE if is_owner else Queue.SKIPPED])
        rows = queues.serve(who, self.check, queue).rows
        for row in rows:
            assert self.said.get(row.fields[0].parts[0], {}).get(name) in (None, Label.SKIP)
        self.press(who, name, rows)

    def rule(self):
        dispute_list = disputes.dispute_list(self.ws, self.check)
        self.press(
            self.ws,
            RULING,
            [r for r, _ in disputes.serve(self.ws, dispute_list, dispute_list.waiting)],
        )

    def deliver(self):
        for who, name, row, label in self.unsent:
            [ask], [text] = row.asks, row.fields[0].parts
            asked = {"queue": ask.queue, "chosen_by": ask.chosen_by}
            give(who, self.check, row.key, label, content_hash=row.content_hash, **asked)
            self.said.setdefault(text, {})[name] = label
        self.unsent = []

    def run(self):
        finish(runs.start(self.ws, self.check, RunOptions(sample=self.dice.choice([None, 5]))))

    def change_panel(self):
        panel = replace(
            self.check.panel,
            judges=tuple(self.dice.sample(JUDGES, self.dice.randint(1, 3))),
            aggregate=self.dice.choice(list(Aggregate)),
            no_verdict=self.dice.choice(list(NoVerdictRule)),
        )
        checks.save(self.ws, replace(self.check, panel=panel))

    def improve(self):
        now = evaluation.load(self.ws, versions.start_improving(self.ws, self.check))
        chosen = versions.working(self.ws, now).nonzero()[0][:2].tolist()
        examples = versions.examples_from(self.ws, now, chosen)
        checks.save(self.ws, versions.with_prompt(now.check, PROMPT, examples))

    def label_of(self, text):
        said = self.said.get(text, {})
        if said.get(RULING) in (Label.PASS, Label.FAIL):
            return said[RULING]
        votes = Counter(label for name, label in said.items() if name != RULING)
        lead = votes[Label.PASS] - votes[Label.FAIL]
        return None if not lead else Label.PASS if lead > 0 else Label.FAIL

    def verify(self):
        check = self.check
        now = evaluation.load(self.ws, check)
        live_figures.show(self.ws, check)
        export = exports.rows_with_verdicts(self.ws, now, with_labels=True)
        assert export["label"].replace("skip", None).to_list() == [
            self.label_of(text) for text in export["review"]
        ]
        examples = [dict(example.cells)["review"] for example in check.panel.examples]
        pairs = Counter(export.filter(~pl.col("review").is_in(examples))["verdict", "label"].rows())
        words = ("pass", "fail")
        assert cells(now.calibration) == tuple(pairs[v, label] for v in words for label in words)
        if (held := held_out(self.ws, check)) is not None:
            assert not held[now.disagreements()].any()
            for text, is_held in zip(export["review"], held, strict=True):
                assert self.held.setdefault(text, is_held) == is_held


@pytest.mark.parametrize("database", ["sqlite"], indirect=True)
@pytest.mark.parametrize("seed", range(2))
def test_labels_and_figures_follow_the_text_and_a_fresh_process_agrees(ws, seed):
    story = Story(ws, seed)
    steps = [story.label, story.deliver] * 4
    steps += [story.update, story.update, story.rule, story.run, story.change_panel, story.improve]
    for step in story.dice.choices(steps, k=50):
        # These leave labels and verdicts as they are. What they spoilt, the next look would find.
        is_quiet = step == story.label or (step == story.deliver and not story.unsent)
        step()
        if not is_quiet:
            story.verify()
    story.verify()
    with opened(None) as fresh:
        one, other = (reports.report(w, evaluation.load(w, story.check)) for w in (ws, fresh))
    assert one.calibration.to_dict() == other.calibration.to_dict()
