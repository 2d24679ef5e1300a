"""Small parts of the sentences that users read."""

from collections.abc import Iterable, Sequence

_MOST_ROWS_NAMED = 10


def quoted(names: Iterable[str]) -> str:
    return ", ".join(f'"{name}"' for name in names)


def capitalised(clause: str) -> str:
    """Only the first letter changes, since the rest may hold names."""
    return clause[0].upper() + clause[1:]


def uncapitalised(sentence: str) -> str:
    return sentence[0].lower() + sentence[1:]


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def in_rows(numbers: Sequence[int]) -> str:
    named = ", ".join(map(str, numbers[:_MOST_ROWS_NAMED]))
    if len(numbers) > _MOST_ROWS_NAMED:
        named += f" and {len(numbers) - _MOST_ROWS_NAMED:,} more"
    return f"in row {named}" if len(numbers) == 1 else f"in rows {named}"


def shortened(text: str, length: int) -> str:
    return text if len(text) <= length else f"{text[:length]}…"


def abridged(text: str, length: int) -> str:
    """Shortened in the middle, for a text whose end matters too."""
    return text if len(text) <= length else f"{text[: length // 2]} […] {text[-length // 2 :]}"
