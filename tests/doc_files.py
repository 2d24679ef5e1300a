"""The files that the docs' examples name, and a judge that is mostly right about them."""

import json
import shutil
from datetime import date, timedelta
from pathlib import Path

import polars as pl

from tests.files import png
from tests.needs import ROOT
from tests.stand_in import Call, Say

_DEMOS = "core/kappalab/demo"
_SUPPORTED, _MADE_UP = "It takes {} days.", "It takes {} weeks, and is free."


def _answers(numbers):
    def row(n):
        ok, order = n % 3 > 0, n % 30  # a judge is asked once about rows that read the same
        return {
            "id": f"a{n}",
            "question": f"How long does order {order} take?",
            "passages": json.dumps([f"Order {order} takes {order} days.", "Returns are free."]),
            "answer": (_SUPPORTED if ok else _MADE_UP).format(order),
            "expected": f"{order} days",
            "topic": ("shipping", "returns")[n % 2],
            "ok": ok != (n == 7),
            "ok_ann": ok != (n % 20 == 1),
            "ok_bo": ok != (n % 20 == 2),
            "grader": "pass" if ok != (n % 11 == 0) else "fail",
            "stars": 2 + 2 * ok + n % 2,
            "judge_stars": 1 + 2 * ok + (n % 3 == 1),
            "similarity": 0.3 + 0.3 * ok + n % 7 / 25,
        }

    return pl.DataFrame(map(row, numbers))


def _pairs():
    return _answers(range(60)).select(
        "question",
        old="answer",
        new="expected",
        better=pl.when("ok").then(pl.lit("A")).otherwise(pl.lit("B")),
        judged=pl.when("ok_ann").then(pl.lit("A")).otherwise(pl.lit("tie")),
        judged_swapped=pl.when("ok_bo").then(pl.lit("A")).otherwise(pl.lit("B")),
    )


def _weeks(numbers):
    """100 rows a week, a fifth of them labelled. From the fifth week on, half fail."""

    def row(n):
        ok = n % (2 if n >= 400 else 9) > 0
        return {
            "id": f"w{n}",
            "day": date(2026, 1, 5) + timedelta(weeks=n // 100, days=n % 7),
            "ok": ok if n % 5 == 0 else None,
            "grader": "pass" if ok != (n % 23 == 0) else "fail",
        }

    return pl.DataFrame(map(row, numbers))


REVIEWS = pl.DataFrame(
    [
        ("Great mug", True),
        ("The mug came late", False),
        ("Rude shop", False),
        ("Odd taste", True),
        ("Great mug", True),
        ("The mug is chipped", True),
    ],
    schema=["review", "about_product"],
    orient="row",
)


def write():
    shutil.copytree(ROOT / _DEMOS, _DEMOS, ignore=shutil.ignore_patterns("__*"))
    _answers(range(60)).write_csv("answers.csv")
    _answers(range(60)).write_ndjson("answers.jsonl")
    _answers(range(1, 62)).write_csv("corrected.csv")
    _answers(range(50, 70)).write_csv("new.csv")
    _pairs().write_csv("pairs.csv")
    _weeks(range(500)).write_csv("weeks.csv")
    _weeks(range(500, 600)).write_csv("week-6.csv")
    REVIEWS.write_csv("reviews.csv")
    Path("receipts.csv").write_text("scan,total\n1.png,12.50\n")
    Path("1.png").write_bytes(png())


def answer(call: Call):
    """As kappalab's judges, or pointblank, expect it."""
    if "DATA TO VALIDATE:" in call.text:
        rows = json.loads(call.text.partition("DATA TO VALIDATE:")[2])["rows"]
        results = [{"index": r["_pb_row_index"], "result": "mug" in r["review"]} for r in rows]
        return json.dumps(results)
    if "The classes:" in call.text:
        return Say(call.text.partition('The classes:\n- "')[2].partition('"')[0])
    return ["weeks" not in row.get("answer", "") for row in call.rows]
