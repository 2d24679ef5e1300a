"""Record the demos' verdicts from local models: `python scripts/record_demo.py [DEMO...]`.

Needs the "local" extra, and downloads about 2.3 GB of models the first time.
"""

import json
import sys
from collections.abc import Iterator
from dataclasses import replace

import polars as pl

from kappalab.demo import DEMOS, LABEL_COLUMN, ONE_BY_ONE, SIDE_BY_SIDE, Demo, Job
from kappalab.domain import SIDES, Panel, Scale, ScaleKind, Verdict
from kappalab.judges import local
from kappalab.judges.credentials import Credentials
from kappalab.judges.kind import JudgeContext
from kappalab.judges.llm.transcript import transcript
from kappalab.judges.orders import turned
from kappalab.judges.spec import parse_spec
from kappalab.tables.cells import text_rows, unnamed_text
from kappalab.tables.sources.messages import conversation_in
from kappalab.workspace.defining.ready_checks import from_names

MODELS = {
    "deberta_base": "MoritzLaurer/deberta-v3-base-zeroshot-v2.0",
    "bart_large": "facebook/bart-large-mnli",
    "deberta_xsmall": "cross-encoder/nli-deberta-v3-xsmall",
}
FOLLOWS = Panel((), roles=(("premise", "premise"), ("claim", "claim")))
CHOICES = (
    "The first summary is more faithful to the source.",
    "The two summaries are equally faithful to the source.",
    "The second summary is more faithful to the source.",
)


def ask(model: str, panel: Panel, rows: pl.DataFrame) -> list[Verdict]:
    spec = parse_spec(f"local:{MODELS[model]}")
    judge = local.KIND.make(spec, JudgeContext(panel, rows.columns, Credentials()))
    results = judge.ask(text_rows(rows.select(judge.columns))).results
    if lacking := [result for result in results if not isinstance(result, Verdict)]:
        sys.exit(f"{spec.name} gave a row no verdict: {lacking[0].detail}")
    return results


def follows(model: str, rows: pl.DataFrame, premise: str, claim: str) -> list[Verdict]:
    return ask(model, FOLLOWS, rows.select(premise=premise, claim=claim))


def pass_or_fail(demo: Demo, model: str, rows: pl.DataFrame) -> Iterator[pl.Series]:
    panel = from_names(rows, demo.labelled, type=demo.type).panel
    if demo.type == "classification":  # an entailment model needs the class as a sentence
        classes = pl.col(panel.columns_as("output")).str.to_lowercase().str.replace(",", " and")
        rows = rows.with_columns(claim=pl.format("This message is about {}.", classes))
        panel = replace(panel, roles=(("premise", *panel.columns_as("input")), ("claim", "claim")))
    if demo.type == "agent":
        traces = map(conversation_in, unnamed_text(rows["conversation"]))
        parted = [(transcript(before), last.text) for *before, last in traces]
        panel, rows = FOLLOWS, pl.DataFrame(parted, ["premise", "claim"], orient="row")
    verdicts = ask(model, panel, rows)
    yield pl.Series(f"judge_{model}", [v.value == "pass" for v in verdicts])
    yield pl.Series(f"score_{model}", [v.score for v in verdicts]).round(4)
    yield pl.Series(f"reason_{model}", [v.reason for v in verdicts])


def grades(demo: Demo, model: str, rows: pl.DataFrame) -> Iterator[pl.Series]:
    """1, and one more for each key point that follows from the answer."""
    points = rows.explode("key points")
    found = [v.value == "pass" for v in follows(model, points, "answer", "key points")]
    by_row = points.with_columns(found=pl.Series(found)).group_by("id", maintain_order=True)
    missed = pl.col("key points").filter(~pl.col("found")).str.join(" ")
    reason = pl.when(pl.col("found").all()).then(pl.lit("It found every key point."))
    yield from by_row.agg(
        (1 + pl.col("found").sum()).alias(f"judge_{model}"),
        reason.otherwise("It did not find: " + missed).alias(f"reason_{model}"),
    ).drop("id")


def sides(demo: Demo, model: str, rows: pl.DataFrame) -> Iterator[pl.Series]:
    """One by one, a side wins if it alone follows from the source. Side by side, the model reads
    both and takes one of `CHOICES`."""
    pair = demo.labelled.scale.pair
    apart = list(zip(*(follows(model, rows, "source", side) for side in pair), strict=True))
    leads = [(b.value == "pass") - (a.value == "pass") for a, b in apart]
    why = '"{}" follows from the source with probability {:.2f}, and "{}" with {:.2f}.'
    yield pl.Series(f"judge_{ONE_BY_ONE}", [SIDES[1 + lead] for lead in leads])
    yield pl.Series(
        f"reason_{ONE_BY_ONE}", [why.format(pair[0], a.score, pair[1], b.score) for a, b in apart]
    )

    scale = Scale(ScaleKind.CLASSES, SIDES, tuple(zip(SIDES, CHOICES, strict=True)))
    panel, layout = Panel((), "", ("both",), scale=scale), "Source: {}\nFirst: {}\nSecond: {}"
    as_given, swapped = (
        ask(model, panel, rows.select(both=pl.format(layout, "source", *order)))
        for order in (pair, pair[::-1])
    )
    yield pl.Series(f"judge_{SIDE_BY_SIDE}", [v.value for v in as_given])
    yield pl.Series(f"swapped_{SIDE_BY_SIDE}", [turned(v).value for v in swapped])


def record(demo: Demo) -> None:
    """Line by line, since a frame would fill out the messages of a trace with nulls."""
    whole = demo.rows()
    rows = whole.select(whole.columns[: whole.columns.index(LABEL_COLUMN)])
    judged = {Job.GRADES: grades, Job.PAIRS: sides}.get(demo.job, pass_or_fail)
    found = pl.DataFrame([column for model in demo.models for column in judged(demo, model, rows)])
    lines = map(json.loads, demo.rows_file.read_bytes().splitlines())
    with demo.rows_file.open("w", encoding="utf-8") as file:
        for line, verdicts in zip(lines, found.to_dicts(), strict=True):
            kept = {name: line[name] for name in (*rows.columns, LABEL_COLUMN)}
            print(json.dumps(kept | verdicts, ensure_ascii=False), file=file)


if __name__ == "__main__":
    for key in sys.argv[1:] or DEMOS:
        record(DEMOS[key])
