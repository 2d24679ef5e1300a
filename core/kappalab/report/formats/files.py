"""A report as a file: one self-contained HTML page, Markdown, or JSON."""

import json
from collections.abc import Callable, Sequence
from pathlib import PurePath
from typing import Any

from kappalab.domain import InputError, NoVerdict, Queue, Result, Scale
from kappalab.report import wording
from kappalab.report.contents import Remarks, Report
from kappalab.report.formats.html import to_html
from kappalab.report.formats.markdown import to_markdown
from kappalab.report.sections import provenance
from kappalab.report.sections.brief import Brief


def _result(result: Result | None) -> dict[str, Any] | None:
    if result is None:
        return None
    if isinstance(result, NoVerdict):
        return {"verdict": None, "reason": result.detail, "cause": result.cause}
    return {"verdict": result.value, "reason": result.reason, "cause": None}


def _row(row: Remarks, scale: Scale) -> dict[str, Any]:
    notes = [
        {
            "reviewer": e.reviewer,
            "label": wording.label_title(e.label, scale),
            "note": e.note,
            "ruling": e.queue is Queue.RULING,
        }
        for e in row.notes
    ]
    judges = {name: _result(result) for name, result in row.results.items()}
    return {"row": row.number, "key": row.key, "label": row.label, "notes": notes, "judges": judges}


def _to_dict(report: Report) -> dict[str, Any]:
    """The calibration's keys, and under `about` what they were measured on."""
    check, sources = report.check, report.sources
    about = {
        "dataset": check.dataset.name,
        "n_rows": check.dataset.n_rows,
        "check": check.name,
        "criterion": check.criterion,
        "prompt": check.panel.prompt,
        "columns": check.panel.columns,
        "judges": check.panel.judges,
        "no_verdict": check.panel.no_verdict,
        **provenance.about_scale(check.panel, report.calibration.findings.context.mapped),
        "date": report.date.isoformat(),
        "labels": {
            "n_given": sources.given,
            "n_informative": sources.informative,
            "n_from_sheet": sources.from_sheet,
            "n_from_tag": sources.from_tag,
            "n_rulings": sources.rulings,
            "n_skipped": sources.skipped,
            "n_imported": sources.imported,
            "columns": check.label_columns if sources.imported else [],
        },
        "note": provenance.note(report),
    }
    if recheck := report.recheck:
        about["recheck"] = {
            "n_rechecked": recheck.n_rechecked,
            "n_changed": recheck.n_changed,
            "kappa_before": recheck.before.kappa,
        }
    found = report.calibration.to_dict() | {"about": about}
    found |= {name: brief.content for name, brief in report.briefs.items() if brief.content}
    if report.failures:
        found["reading"] = report.failures.to_dict()
    if report.remarks is not None:
        found["rows"] = [_row(row, check.panel.scale) for row in report.remarks]
        about["n_notes_held_out"] = report.n_notes_held_out
    return found


def all_to_dict(reports: Sequence[Report]) -> dict[str, Any]:
    checks = {report.check.name: _to_dict(report) for report in reports}
    found = {"dataset": reports[0].check.dataset.name, "checks": checks}
    reading = checks[reports[-1].check.name].pop("reading", None)  # it is the dataset's
    return found | {"reading": reading} if reading else found


def _to_json(covered: Brief | Report | Sequence[Report]) -> str:
    if isinstance(covered, Brief):
        content = {**covered.content, "answer": covered.answer}
    else:
        content = _to_dict(covered) if isinstance(covered, Report) else all_to_dict(covered)
    return json.dumps(content, indent=2) + "\n"


_FORMATS = {".html": to_html, ".htm": to_html, ".md": to_markdown, ".json": _to_json}


def renderer(name: str) -> Callable[[Brief | Report | Sequence[Report]], str]:
    """What makes a file of this name: of an analysis, or of the report on one check or on all."""
    if (suffix := PurePath(name).suffix.lower()) not in _FORMATS:
        raise InputError(
            f'A report cannot be written as "{name}". End the name in .html, .md or .json.'
        )
    return _FORMATS[suffix]
