"""`kappalab improve`."""

from contextlib import ExitStack
from typing import Annotated

from typer import Option

from kappalab.cli.groups import Group
from kappalab.cli.options import (
    AsJson,
    BatchSize,
    Concurrency,
    LabelColumns,
    OptionalFile,
    ScriptGroup,
    require_labels,
)
from kappalab.domain import InputError
from kappalab.runner.options import RunOptions, SearchOptions
from kappalab.tables.formats.options import ReadOptions
from kappalab.workspace.scripting.description import Description


def _search_options(
    writer: Annotated[
        str | None,
        Option(metavar="SPEC", help="The LLM that rewrites. Default: the panel's first."),
    ] = None,
    rewrites: Annotated[
        int, Option(metavar="N", help="How many to try.")
    ] = SearchOptions.n_rewrites,
    max_calls: Annotated[
        int, Option(metavar="N", help="The most calls in all, the writer's and retries included.")
    ] = SearchOptions.max_calls,
    max_cost: Annotated[
        float | None, Option(metavar="USD", help="The most to spend in all.")
    ] = None,
    concurrency: Concurrency = RunOptions.concurrency,
    batch_size: BatchSize = RunOptions.batch_size,
) -> SearchOptions:
    options = RunOptions(concurrency, batch_size, max_cost=max_cost)
    return SearchOptions(writer or "", rewrites, max_calls, options)


def improve(
    file: OptionalFile = None,
    labels: LabelColumns = None,
    *,
    script: ScriptGroup,
    group: Annotated[
        str | None,
        Option(metavar="COLUMN", help="Rows that share its value are held out together."),
    ] = None,
    options: Annotated[SearchOptions, Group(_search_options)],
    accept: Annotated[
        bool, Option("--accept", help="Do not ask: use the rewrite if its gain is real.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Suggest a better prompt. With no FILE, for a check in the workspace."""
    from kappalab.cli import judging, stored_check, suggesting
    from kappalab.workspace.session import opened

    if not file and (
        labels or (script.description, script.reading) != (Description(), ReadOptions())
    ):
        raise InputError(
            "Judges, a prompt, columns and labels go with a FILE. "
            "Name one, or leave them out to improve a check that is in the workspace."
        )
    with ExitStack() as stack:
        if file:
            labels = require_labels(file, labels)
            ws, check, _ = stack.enter_context(
                judging.set_up(file, script, options.run_options, labels)
            )
        else:
            ws = stack.enter_context(opened(script.db, create=False))
            check = stored_check.meant(ws, script.name)
        found = suggesting.search(ws, check, options, group, imported_only=bool(file))
        suggesting.put_out(ws, check, found, accept, as_json)
