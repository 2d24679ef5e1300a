"""The columns of a table that hold messages, found by their shape."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import polars as pl

from kappalab.conversation import Message, Speaker, last_turn, tool_uses
from kappalab.tables.cells import unnamed_text
from kappalab.tables.items import text_of
from kappalab.tables.names import ADDED
from kappalab.tables.sources.facts import matching
from kappalab.tables.sources.messages import SYSTEM_KEYS, conversation_in

_ROWS, _CELLS = 100, 20  # of the first rows, so many cells are parsed
_SYSTEM = rf"(.+\.)?({'|'.join(SYSTEM_KEYS)})(\.parts)?"

_Read = dict[int, list[Message]]  # a column's first conversations, by row
Chats = dict[str, _Read]


@dataclass(frozen=True)
class Exchange:
    """Where the parts of each row's conversation are."""

    asked: str | None  # messages, or a plain question
    reply: str | None  # the same, or a plain answer
    system: str | None = None


def chats_in(rows: pl.DataFrame) -> Chats:
    found: Chats = {}
    for column in rows.head(_ROWS):
        if column.dtype == pl.String or column.dtype.is_nested():
            cells = unnamed_text(column)
            places = cells.str.contains(r"^\s*(\{|\[\s*[\[{])").arg_true().head(_CELLS)
            read = {at: chat for at in places if (chat := conversation_in(cells[at]))}
            if read and 3 * len(read) >= len(places):
                found[column.name] = read
    return found


def _usual(field: str, names: Iterable[str]) -> list[str]:
    return matching([ADDED + field, f"<{field}>", rf".+\.<{field}>"], list(names))


def _free(chats: Chats) -> list[str]:
    """An object that is also spread into dotted columns counts once, as a whole."""
    aside = {*_usual("history", chats), *_usual("expected_output", chats)}
    aside.update(matching([_SYSTEM], list(chats)))
    aside.update(name for name in chats for whole in chats if name.startswith(f"{whole}."))
    return [name for name in chats if name not in aside]


def _one(names: list[str], field: str) -> str | None:
    """Among several, such as the sides of a pair, only a name can decide."""
    return names[0] if len(names) == 1 else next(iter(_usual(field, names)), None)


def _asks(read: _Read) -> bool:
    return any(message.role == Speaker.USER for chat in read.values() for message in chat)


def mostly_answered(read: _Read) -> bool:
    return 2 * sum(last_turn(chat).answer is not None for chat in read.values()) >= len(read)


def _plain(rows: pl.DataFrame, chats: Chats, *patterns: str) -> str | None:
    return next(iter(matching(patterns, [n for n in rows.columns if n not in chats])), None)


def exchange_by_shape(rows: pl.DataFrame, chats: Chats) -> Exchange | None:
    """None, too, where the table has its question and its answer in plain columns."""
    free = _free(chats)
    asking = [name for name in free if _asks(chats[name]) or matching(["input"], [name])]
    asked = _one(asking, "input")
    replies = [name for name in free if name not in asking or _usual("output", [name])]
    reply = _one([name for name in replies if name != asked], "output")
    question, answer = (_plain(rows, chats, f"<{field}>") for field in ("input", "output"))
    if asked is None:
        return Exchange(question, reply) if reply and not asking and not answer else None
    if reply is None:
        if _plain(rows, chats, "input") if asked.lower() == "messages" else question and answer:
            return None
        reply = _plain(rows, chats, "output") if mostly_answered(chats[asked]) else answer
    beside = asked.rpartition(".")[0]
    systems = [name for name in matching([_SYSTEM], rows.columns) if name.startswith(beside)]
    return Exchange(asked, reply, next((name for name in systems if _is_prompt(rows[name])), None))


def _is_prompt(column: pl.Series) -> bool:
    """A column called "system" may as well name the system that answered."""
    return bool(unnamed_text(column.head(_ROWS)).str.contains(r"\S\s+\S|[^\x00-\x7f]{4}").any())


def whole_conversation(rows: pl.DataFrame, chats: Chats, fields: Mapping[str, str]) -> str | None:
    """The column with all that was said: it leads to the output, or calls tools on the way."""
    output = _plain(rows, chats, ADDED + "output", "<output>")
    outputs = unnamed_text(rows[output].head(_ROWS)) if output else None

    def is_whole(read: _Read) -> bool:
        if outputs is None:
            return _asks(read)
        return any(tool_uses(chat) or text_of(chat[-1]) == outputs[at] for at, chat in read.items())

    found = [n for n in _free(chats) if n not in fields.values() and is_whole(chats[n])]
    named = matching([ADDED + "conversation", "conversation"], found)
    return named[0] if named else found[0] if len(found) == 1 and _asks(chats[found[0]]) else None
