"""What the commands print: results to standard output, progress and messages to standard error."""

import json
import re
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager

import polars as pl
from rich import box
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskID, TextColumn
from rich.table import Column
from rich.table import Table as RichTable
from rich.text import Text

from kappalab.domain import Run, RunState
from kappalab.phrases import counted, shortened
from kappalab.report import tables, wording
from kappalab.report.contents import Report
from kappalab.report.sections import advice, outline, provenance
from kappalab.report.sections.brief import Brief
from kappalab.report.sections.section import Section
from kappalab.runner.plan import Plan
from kappalab.tables.items import for_people
from kappalab.workspace.judging import runs
from kappalab.workspace.loading.datasets import PREVIEW_ROWS
from kappalab.workspace.loading.updates import Update

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")
_LONGEST_CELL, _MOST_COLUMNS = 80, 5
_LOG_EVERY = 5  # seconds between lines of progress where there is no terminal to redraw


def say(message: str) -> None:
    print(message, file=sys.stderr)


def warn(message: str) -> None:
    say(f"Warning: {message}")


def print_json(content: object) -> None:
    print(json.dumps(content, indent=2))


def _literal(text: str) -> Text:
    """A user's text is no markup, and sends no codes to the terminal."""
    return Text(_CONTROL.sub(" ", text))


def print_text(text: str) -> None:
    print(*map(_literal, text.split("\n")), sep="\n")


def print_table(lines: tables.Table, are_figures: bool = True) -> None:
    if not lines:
        return
    first, *rest = map(_literal, lines[0])
    others = (Column(name, justify="right" if are_figures else "left") for name in rest)
    columns = [Column(first, overflow="fold"), *others]
    table = RichTable(*columns, box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    for line in lines:
        table.add_row(*map(_literal, line.values()))
    Console(width=None if sys.stdout.isatty() else 200).print(table)


def print_section(section: Section) -> None:
    print_text("\n".join(["", section.question, *section.answer]))
    for lines in section.tables:
        print()
        print_table(lines)


def print_report(report: Report) -> None:
    print(f"{report.check.name} · {report.check.dataset.name}", end="\n\n")
    print(advice.answer(report.calibration))
    for sentences in advice.paragraphs(report.calibration):
        print(*sentences, sep="\n")
    for section in outline.sections(report, with_details=False):
        if not section.needs_charts:
            print_section(section)
    print("", *provenance.how_gathered(report), sep="\n")


def print_brief(brief: Brief) -> None:
    print_text(brief.answer)
    for section in brief.sections:
        print_section(section)
        if section.meaning:
            print_text(f"\n{section.meaning}")


def one_line(cell: object) -> str:
    if isinstance(cell, list):
        return f"{counted(len(cell), 'item')}, first: {one_line(cell[0])}" if cell else ""
    return "" if cell is None else shortened(" ".join(for_people(str(cell)).split()), _LONGEST_CELL)


def print_facts(facts: Mapping[str, str]) -> None:
    """Those that are empty are left out."""
    told = {name: _CONTROL.sub(" ", fact) for name, fact in facts.items() if fact}
    for name, fact in told.items():
        print(f"{name:<{max(map(len, told))}}  {fact}")


def print_changes(changes: Update, previews: Sequence[pl.DataFrame]) -> None:
    print(changes.summary)
    kinds = {"Added": changes.added, "Changed": changes.changed, "Gone": changes.gone}
    for (title, positions), rows in zip(kinds.items(), previews, strict=True):
        if not rows.is_empty():
            cut = f" (the first {PREVIEW_ROWS} rows)" if len(positions) > PREVIEW_ROWS else ""
            print("", title + cut, sep="\n")
            lines = rows[:, :_MOST_COLUMNS].iter_rows(named=True)
            print_table([{k: one_line(v) for k, v in line.items()} for line in lines], False)


def print_estimates(plans: Sequence[Plan]) -> None:
    for plan in plans:
        forecast = wording.forecast(plan.estimate(), plan.options.settle, plan.remark)
        say(f"{plan.judge.name}: {forecast}")


def print_accounts(every: Sequence[runs.JudgeStatus]) -> None:
    asked = [(one.account, one.account.usage, one.row_errors) for one in every if one.account.usage]
    for account, usage, errors in asked:
        say(f"{account.name}: {wording.coverage(account)}; so far {wording.spending(usage)}")
        for line in wording.row_errors(errors):
            say(f"  {_literal(line)}")
    if any(account.n_no_verdict for account, _, _ in asked):
        say("To ask again for the rows with no verdict, add --retry.")


@contextmanager
def progress_bars(latest: Callable[[], Mapping[str, Run]]) -> Iterator[Callable[[], None]]:
    """Yields a function that brings the bars up to date."""
    console = Console(stderr=True)
    bars = Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TextColumn("{task.fields[status]}", markup=False, table_column=Column(overflow="fold")),
        console=console,
        transient=True,
        disable=not console.is_terminal,
    )
    tasks: dict[str, TaskID] = {}
    logged = time.monotonic()

    def tick() -> None:
        nonlocal logged
        if bars.disable and time.monotonic() - logged <= _LOG_EVERY:
            return
        logged = time.monotonic()
        for name, run in latest().items():
            if name not in tasks:
                tasks[name] = bars.add_task(name, status="")
            status = _literal(wording.run_status(run))
            bars.update(tasks[name], completed=run.n_done, total=run.n_total, status=status)
            if bars.disable and run.state is RunState.RUNNING:
                say(f"{name}: {status}")

    with bars:
        yield tick
