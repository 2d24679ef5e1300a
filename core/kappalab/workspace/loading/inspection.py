"""How a table is understood, without storing it."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

import polars as pl

from kappalab.calc.agreement.people import majority
from kappalab.conversation import Speaker, ToolCall, parts_of
from kappalab.domain import PASS_FAIL, Label, Meanings, Pairs, Scale, column_named
from kappalab.store.datasets import CHUNK
from kappalab.tables.cells import text_rows
from kappalab.tables.identity.keys import ids_of, repeated_id
from kappalab.tables.items import items_of, text_of
from kappalab.tables.meaning import recognise
from kappalab.tables.meaning.outcomes import (
    read_codes,
    require_settled,
    to_words,
    unknown_values,
    verdict_words,
)
from kappalab.tables.sources.answers import LABELS, SCORES
from kappalab.tables.sources.exchanges import fields_of
from kappalab.tables.sources.messages import conversation_in
from kappalab.tables.sources.tools import Tool, find_tool
from kappalab.workspace.loading import interactions


def _items(text: str) -> list[str]:
    if (items := items_of(text)) is not None:
        return items
    return [text] if text.strip() else []


def _shown(texts: Mapping[str, str]) -> dict[str, Any]:
    """From a row's fields. Where the conversation is the only one, it gives the others."""
    conversation = conversation_in(texts.get("conversation", "")) or []
    said = texts if texts.keys() & {"input", "output"} else fields_of(conversation)
    asked = [at for at, message in enumerate(conversation) if message.role == Speaker.USER]
    asked = [at for at in asked if text_of(conversation[at]) == said.get("input")] or asked
    since = parts_of(conversation[max(asked, default=0) :])
    return {
        **{field: said.get(field) or None for field in ("input", "output")},
        **{name: _items(texts.get(name, "")) for name in ("information_retrieval", "history")},
        "tools": [part.name for part in since if isinstance(part, ToolCall)],
    }


def _verdicts(
    rows: pl.DataFrame, tool: Tool | None, others: Collection[str], meanings: Meanings
) -> dict[str, list[bool | None]]:
    """Of each recorded score. A value that is neither a pass nor a fail is no verdict."""
    found = set(recognise.verdict_columns(rows.head(CHUNK)))
    found |= {n for n in rows.columns if n.startswith(SCORES) and not n.endswith(".reason")}
    found -= {*others, *(tool.switches if tool else ())}
    verdicts = {}
    for column in (c for c in rows if c.name in found and not c.name.startswith(LABELS)):
        words = verdict_words(column, meanings)
        strange = [row - 1 for places in unknown_values(words, meanings).values() for row in places]
        codes = read_codes(words.clone().scatter(strange, None), "Verdicts", meanings)
        passes = to_words("", codes, PASS_FAIL) == Label.PASS
        verdicts[column.name.removeprefix(SCORES)] = passes.to_list()
    return verdicts


def inspect(
    rows: pl.DataFrame,
    label_columns: Sequence[str] = (),
    meanings: Meanings = Meanings(),
    type: str | None = None,
    fields: Pairs = (),
    scale: Scale = PASS_FAIL,
    show: int = 0,
) -> dict[str, Any]:
    """Labels are those of the columns named, else those that the file says people gave."""
    label_columns = [column_named(name, rows.columns) for name in label_columns]
    tool = find_tool(rows)
    label_columns = label_columns or ([tool.label_column] if tool and tool.label_column else [])
    for column in label_columns:
        require_settled(rows[column], meanings)
    given = [read_codes(rows[c], "Labels", meanings, scale) for c in label_columns]
    words = to_words("", majority(given, len(rows), scale), scale)
    labels = (words == Label.PASS if scale.is_pass_fail else words).to_list()
    interaction = interactions.proposed(rows, type, fields, label_columns)
    head = rows.head(max(show, 1))
    shown = [
        ({"id": row_id} if row_id else {})
        | _shown({field: cells[column] for field, column in interaction.fields})
        | {"label": label}
        for cells, row_id, label in zip(text_rows(head), ids_of(head), labels, strict=False)
    ]
    mapped = dict(interaction.fields)  # in `first`, such a field's empty cell is ""
    first = {k: "" if v is None and k in mapped else v for k, v in shown[0].items() if k != "tools"}
    found: dict[str, Any] = {
        "rows": len(rows),
        "columns": rows.columns,
        "tool": tool.title if tool else None,
        "group": repeated_id(rows),
        "type": interaction.type,
        "fields": dict(interaction.fields),
        "first": first,
    }
    if given:
        found |= {"label_columns": list(label_columns), "labels": labels}
    if show:
        found |= {"shown": shown, "verdicts": _verdicts(rows, tool, label_columns, meanings)}
    return found
