"""The demos: model-written rows, model-labelled reference labels, and recorded verdicts."""

from dataclasses import dataclass, replace
from enum import StrEnum
from pathlib import Path

import polars as pl

from kappalab import scales
from kappalab.domain import Goal, Scale

LABEL_COLUMN = "model_labelled_reference"
CAVEAT = "The labels include the demo's reference labels, which are model-labelled."
ONE_BY_ONE, SIDE_BY_SIDE = "one_by_one", "side_by_side"  # the ways in which a model judges a pair


class Job(StrEnum):
    """What a demo is there to try."""

    PASS_FAIL = "Calibrate a pass/fail judge"
    GRADES = "Calibrate a 1-to-5 judge"
    PAIRS = "Calibrate a pairwise judge"
    AGENT = "Find what goes wrong in traces"
    SYSTEMS = "Compare two systems, week by week"


@dataclass(frozen=True)
class OwnCheck:
    """A check that no property stands for."""

    title: str
    criterion: str
    columns: tuple[str, ...]
    scale: Scale


@dataclass(frozen=True)
class Demo:
    type: str
    subject: str
    labelled: str | OwnCheck  # what the reference labels and the recorded verdicts answer
    models: tuple[str, ...] = ("deberta_base", "deberta_xsmall")
    rules: tuple[tuple[str, str], ...] = ()  # each with the property that it judges
    job: Job = Job.PASS_FAIL
    goal: Goal = Goal()
    how: str = "Local entailment models said whether each output follows from its source."

    @property
    def key(self) -> str:
        """One job has a demo for each of several types, and every other has one."""
        return self.type if self.job is Job.PASS_FAIL else self.job.name.lower()

    @property
    def name(self) -> str:
        return f"Demo: {self.subject}"

    @property
    def rows_file(self) -> Path:
        """The guides name it. Its columns after the labels are from scripts/record_demo.py."""
        return Path(__file__).with_name(f"{self.key}.jsonl")

    @property
    def recorded(self) -> list[str]:
        if self.job is Job.PAIRS:
            return [
                f"one-by-one=column:judge_{ONE_BY_ONE}",
                f"side-by-side=column:judge_{SIDE_BY_SIDE}?swapped=swapped_{SIDE_BY_SIDE}",
            ]
        spec = "column:judge_{}" if self.job is Job.GRADES else "score:score_{}>=0.5"
        return [f"{name.replace('_', '-')}={spec.format(name)}" for name in self.models]

    @property
    def judges(self) -> dict[str | OwnCheck, list[str]]:
        """By check, the labelled one first."""
        judges = {self.labelled: self.recorded}
        for name, rule in self.rules:
            judges.setdefault(name, []).append(rule)
        return judges

    def rows(self) -> pl.DataFrame:
        return pl.read_ndjson(self.rows_file)


_COMPLETE = OwnCheck(
    "Complete Answer",
    "How many of the key points does the answer give, and give rightly?",
    ("question", "key points", "answer"),
    replace(
        scales.parse("1-5"),
        rubric=(
            ("1", "None of the four."),
            ("2", "One."),
            ("3", "Two."),
            ("4", "Three."),
            ("5", "All four."),
        ),
        pass_from="4",
    ),
)
_FAITHFUL = OwnCheck(
    "More Faithful Summary",
    "Which summary is more faithful to the source? If both are, or neither is, it is a tie.",
    ("source",),
    replace(scales.PAIRWISE, pair=("old_summary", "new_summary")),
)

DEMOS = {
    demo.key: demo
    for demo in (
        Demo(
            "qa",
            "help-desk answers",
            "grounded-in-context",
            models=("deberta_base", "bart_large", "deberta_xsmall"),
        ),
        Demo("summarization", "summaries", "grounded-in-context"),
        Demo("generation", "shop and newsletter texts", "grounded-in-context"),
        Demo(
            "classification",
            "support tickets",
            "correct-class",
            rules=(("correct-class", "rule:match"),),
            how="Local entailment models said whether each message is about its predicted class.",
        ),
        Demo(
            "extraction",
            "table bookings",
            "extraction-groundedness",
            rules=(("structural-validity", "rule:json-schema"),),
        ),
        Demo(
            "agent",
            "agent traces",
            "supported-by-tools",
            job=Job.AGENT,
            how="Local entailment models said whether the agent's last message follows from the "
            "trace before it.",
        ),
        Demo(
            "other",
            "graded answers",
            _COMPLETE,
            job=Job.GRADES,
            goal=Goal(group_column="question"),
            how="Local entailment models gave a grade of 1, and one more for each key point that "
            "they found in the answer.",
        ),
        Demo(
            "other",
            "pairs of summaries",
            _FAITHFUL,
            models=("deberta_base",),
            job=Job.PAIRS,
            how="A local entailment model judged the summaries one by one, and then side by side "
            "in both orders.",
        ),
        Demo(
            "qa",
            "rail chatbots' answers",
            "grounded-in-context",
            models=("deberta_base",),
            job=Job.SYSTEMS,
            goal=Goal(system_column="system", item_column="question", time_column="date"),
            how="A local entailment model said whether each answer follows from its passage.",
        ),
    )
}
