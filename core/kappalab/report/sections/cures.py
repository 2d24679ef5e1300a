"""How to mend a judge, which depends on whether it can be told anything."""

from collections.abc import Iterable, Sequence

from kappalab.calc.calibration import Calibration
from kappalab.phrases import capitalised

_OTHERWISE = "change the judge or try another"


def cure(calibration: Calibration, by_wording: str, judges: Iterable[str] | None = None) -> str:
    """A clause for these judges, or else for all: `by_wording` only where one of them reads it."""
    names = list(calibration.judges if judges is None else judges)
    told = [name for name in names if name in calibration.findings.context.instructed]
    if not told:
        return _OTHERWISE
    return by_wording if told == names else f"for {', '.join(told)}, {by_wording}"


def is_repeated(clause: str, said: Iterable[str]) -> bool:
    return any(sentence(clause) in earlier for earlier in said)


def sparingly(paragraph: Sequence[str], is_trusted: bool) -> list[str]:
    """Only the first cause calls for another judge, and none does if this one can be trusted."""
    return [
        told.removesuffix(f" {sentence(_OTHERWISE)}")
        if is_trusted or is_repeated(_OTHERWISE, paragraph[:at])
        else told
        for at, told in enumerate(paragraph)
    ]


def sentence(clause: str) -> str:
    return f"{capitalised(clause)}."
