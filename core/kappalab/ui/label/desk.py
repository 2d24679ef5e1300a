"""The server's end of the label view. All that it sends to the browser is here."""

from collections.abc import Sequence
from dataclasses import asdict, replace

import streamlit as st

from kappalab.calc.quality.watch import LABELS_A_PERIOD
from kappalab.domain import Check, Label, Queue, Role
from kappalab.phrases import counted
from kappalab.report.sections.live import figures
from kappalab.report.steps import Step, advised
from kappalab.report.wording import label_title
from kappalab.ui.assets import asset
from kappalab.ui.label import choices, invited, links, sender
from kappalab.ui.widgets import reading
from kappalab.workspace.labelling import draws, sides
from kappalab.workspace.labelling.disputes import Dispute, DisputeList
from kappalab.workspace.labelling.handouts import HOLD
from kappalab.workspace.labelling.invitations import Stint
from kappalab.workspace.labelling.label_view import BlindRow
from kappalab.workspace.labelling.live_figures import LiveFigures
from kappalab.workspace.labelling.queues import Served
from kappalab.workspace.session import Workspace

HIGHLIGHT = "highlight shared words"  # a preference
_KEY = "desk"

_desk = st.components.v2.component(
    "kappalab_desk",
    html=asset("desk.html"),
    css=asset(*reading.STYLES, "bar.css", "desk.css", "picker.css"),
    js=asset(*sender.SCRIPTS, *reading.SCRIPTS, "notes.js", "keys.js", "picker.js", "desk.js"),
)


def _ending(ws: Workspace, served: Served) -> str | None:
    """What to say after the rows that are served, or None if more will come."""
    if served.queue is Queue.SKIPPED:
        return "No skipped row is left to look at."
    if served.rows and served.n_waiting > len(served.rows):
        return None
    if served.queue is Queue.PERIODS and (served.rows or not served.n_waiting):
        onward = " Quality shows whether anything has moved." if ws.role is Role.OWNER else ""
        return f"No period needs more labels from you.{onward}"
    if served.queue is Queue.RECHECK:
        return "Nothing is left to recheck. Rows come here once every judge opposes a label."
    if served.n_waiting and not served.rows:
        return (
            f"Other reviewers have the last {counted(served.n_waiting, 'row')} in hand. Rows come "
            f"back {HOLD.seconds // 60} minutes after their reviewer stops: reload the page then."
        )
    done = (
        "No row is left for you"
        if served.progress.n_by_others
        else "You have been through every row"
    )
    if n_skipped := served.progress.n_skipped:
        done += f", but for {n_skipped:,} that you skipped"
    return f"{done}. Compare shows how the judges did." if ws.role is Role.OWNER else f"{done}."


def _sent(row: BlindRow) -> dict[str, object]:
    """Without its fields if the browser says that it holds them: long traces would slow keys."""
    parcel = st.session_state.get(_KEY, {}).get("parcel") or {}
    is_held = row.drawing in parcel.get("held", ())
    fields = None if is_held else [cell.data for cell in row.fields]
    return asdict(replace(row, fields=[])) | {"drawing": row.drawing, "fields": fields}


def _offered(check: Check) -> dict[str, object]:
    scale = check.panel.scale
    return {
        "id": check.id,
        "name": check.name,
        "criterion": check.criterion or check.name,
        "lead": choices.lead(scale),
        "choices": list(map(asdict, choices.choices(scale))),
        "skip": {"value": Label.SKIP, "word": label_title(Label.SKIP, scale)},
    }


def _draw(
    ws: Workspace,
    checks: Sequence[Check],
    queue: Queue,
    stay_on: str | None,
    shown: Sequence[BlindRow],
    **data: object,
) -> None:
    asked = [(c.id, c.panel.scale.values, sides.shuffle(ws, c.panel.scale).name) for c in checks]
    data |= {
        "checks": list(map(_offered, checks)),
        "view": repr((ws.outbox, asked, queue, stay_on)),  # a change starts afresh
        "addresses": reading.addresses(cell for row in shown for cell in row.fields),
        "stay": stay_on is not None,
        "ruling": queue is Queue.RULING,
        "highlight": bool(ws.preference(HIGHLIGHT)),
    }
    _desk(**sender.carrying(ws, _KEY, **data))


def _until(served: Served) -> int | None:
    """What a link from Quality has asked for, once no rows have to come first."""
    is_due = served.queue is Queue.RANDOM and not served.n_to_confirm
    return links.n_asked_for() if is_due else None


def _purpose(served: Served) -> list[str]:
    """Why these rows come, and how many more are wanted."""
    if served.queue is Queue.PERIODS:
        to_go = f": {served.n_waiting:,} to go" if served.n_waiting else ""
        return [f"Each period needs {LABELS_A_PERIOD} random labels, the newest first{to_go}."]
    said = []
    if served.queue is Queue.RANDOM and served.checks[0].goal.system_column:
        is_paired = bool(draws.of_items(served.checks[0]))
        paired = "Each item comes once for each system, shuffled. " * is_paired
        said.append(f"{paired}The system is hidden.")
    if (until := _until(served)) is None:
        return said
    if (n_more := until - served.progress.n_labelled) <= 0:
        said.append("That is as many as Quality asked for: look there again.")
    elif n_more <= served.n_waiting:
        said.append(f"Quality asked for {counted(n_more, 'more label')}.")
    elif served.n_waiting:
        said.append(f"Quality asked for all the rows that are left: {served.n_waiting:,}.")
    return said


def _figures(served: Served, live: LiveFigures) -> dict[str, object]:
    """The desk counts down one thing at a time, and asks for no more rows than it has."""
    found = figures(live.calibration, live.n_imported, live.n_withheld)
    asks_for_labels = advised(live.calibration) is Step.LABEL
    if live.is_partial and (live.calibration.judges or asks_for_labels):
        # Advice on all the rows would tell of those that are left out.
        why = "It counts the rows that these figures leave out."
        return found | {"decision": "See Compare for the advice", "decided": None, "target": why}
    if not asks_for_labels:
        if live.calibration.judges:
            found["target"] += ". Compare says what to do next."
        return found
    has_errand = served.queue is Queue.PERIODS or served.n_to_confirm or _until(served) is not None
    n_wanted = live.calibration.findings.advice.more_labels if live.calibration.judges else 1
    if has_errand or (served.queue is not Queue.SKIPPED and n_wanted > served.n_waiting):
        found["decision"] = "Not decided yet"
    return found


def _towards(ws: Workspace, served: Served, stint: Stint) -> dict[str, object]:
    """An invited reviewer's desk stops at the goal, and thanks them once the server has it all."""
    is_new = served.queue is Queue.RANDOM
    n_rows = min(stint.n_rows, stint.n_done + served.n_waiting) if is_new else stint.n_rows
    of = f"of {n_rows:,} labelled" if stint.n_done <= n_rows else "labelled"
    data: dict[str, object] = {"done": stint.n_done, "of": of, "total": n_rows}
    if is_new and not invited.goes_on() and served.n_waiting >= stint.n_left:
        data["rows"] = list(map(_sent, served.rows[: stint.n_left]))
        if not stint.n_left:
            data["ending"] = invited.thanks(ws, len(served.checks))
        elif served.rows:
            data["ending"] = None
    return data


def labelling(
    ws: Workspace,
    served: Served,
    live: LiveFigures | None,
    refreshes: bool,
    stint: Stint | None = None,
) -> None:
    """A desk that `refreshes` asks for fresh figures between labels too."""
    check, progress = served.checks[0], served.progress
    skipped = f", {progress.n_skipped:,} skipped" if progress.n_skipped else ""
    several = len(served.checks) > 1 and not stint
    remarks = [f"Counts and figures are for {check.name}."] if several else []
    remarks += _purpose(served)
    if served.n_to_confirm and not stint:
        remarks.append(
            f"First come the rows that were read without the tag: {served.n_to_confirm:,} to go. "
            "Until then no figure counts the rows that were read."
        )
    if live and live.waits_for_others:
        remarks.append("Figures count a row once all its checks are answered.")
    if any(each.panel.scale.is_pairwise for each in served.checks):
        remarks.append("The sides are shuffled on each row, and for each reviewer.")
    if progress.n_by_others and not stint:
        remarks.append(f"Other reviewers have labelled {counted(progress.n_by_others, 'row')}.")
    if progress.n_set_aside:
        remarks.append(f"{counted(progress.n_set_aside, 'label')} set aside, as the text changed.")
    data = {
        "rows": list(map(_sent, served.rows)),
        "ending": _ending(ws, served),
        "done": progress.n_labelled,
        "of": f"of {check.dataset.n_rows:,} labelled{skipped}",
        "total": check.dataset.n_rows,
    }
    _draw(
        ws,
        served.checks,
        served.queue,
        served.rows[0].key if served.queue is Queue.REVISIT and served.rows else None,
        [*served.rows, *served.undoable],
        **data | (_towards(ws, served, stint) if stint else {}),
        undoable=list(map(_sent, served.undoable)),
        remarks=remarks,
        figures=live and _figures(served, live),
        refreshes=refreshes,
    )


def ruling(
    ws: Workspace,
    dispute_list: DisputeList,
    served: Sequence[tuple[BlindRow, Dispute]],
    undoable: Sequence[tuple[BlindRow, Dispute]],
    stay: bool,
) -> None:
    """The same desk for Disputes, the one place where it is sent other reviewers' labels."""

    def opinions(dispute: Dispute) -> list[dict[str, str]]:
        return [asdict(o) | {"reviewer": ws.name_of(o.reviewer)} for o in dispute.opinions]

    more_to_come = len(dispute_list.waiting) - dispute_list.n_put_off > len(served)
    _draw(
        ws,
        [dispute_list.check],
        Queue.RULING,
        served[0][0].key if stay else None,
        [row for row, _ in (*served, *undoable)],
        rows=[_sent(row) | {"opinions": opinions(dispute)} for row, dispute in served],
        undoable=[_sent(row) | {"opinions": opinions(dispute)} for row, dispute in undoable],
        ending=None if more_to_come else "You have been through every dispute.",
        done=len(dispute_list.positions) - len(dispute_list.waiting),
        of=f"of {len(dispute_list.positions):,} ruled on",
        total=len(dispute_list.positions),
        remarks=["A skip leaves the row without a ruling, and keeps your note."],
        figures=None,
    )
