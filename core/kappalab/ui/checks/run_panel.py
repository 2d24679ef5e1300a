"""Running a check's judges from the Checks page, and watching them."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import streamlit as st

from kappalab.domain import Check, RunState
from kappalab.judges.protocol import CallError
from kappalab.phrases import counted, quoted
from kappalab.report import wording
from kappalab.runner.options import MAX_CONCURRENCY, RunOptions
from kappalab.ui.widgets import text
from kappalab.workspace.judging import runs, verdicts
from kappalab.workspace.judging.runs import JudgeStatus
from kappalab.workspace.judging.settling import why_not_settle
from kappalab.workspace.session import Workspace

_ENDED_EARLY = {
    RunState.STOPPED: "The run was stopped.",
    RunState.INTERRUPTED: "The run was interrupted: its process ended.",
}
_SETTLING = (
    "The same verdicts for fewer calls: a judge is not asked where the others have decided the "
    "row. Every judge is still asked about labelled rows. They are asked in the order listed, so "
    "put the dearest last, under “Edit this check”."
)


def _bar(progress: JudgeStatus) -> None:
    account, run = progress.account, progress.run
    share, status = account.share_judged, wording.coverage(account)
    if run and progress.running:
        share, status = run.share_done, wording.run_status(run)
    elif account.usage and account.usage.calls:
        status += f" · {wording.spending(account.usage)}"
    line = f"**{text.literal(account.name)}** · {text.literal(status)}"
    if progress.running or 0 < share < 1:
        st.progress(share, line)
    else:
        st.markdown(f":small[{line}]")
    if errors := wording.row_errors(progress.row_errors):
        text.caption("\n".join(errors))
    if run and run.state is RunState.FAILED:
        text.error(f"The last run could not finish. {run.message}")
    elif run and run.state in _ENDED_EARLY:
        text.caption(f"{_ENDED_EARLY[run.state]} Its verdicts are kept; run again for the rest.")


def _bars(every: Sequence[JudgeStatus]) -> None:
    with st.container(gap="xsmall"):
        for progress in every:
            _bar(progress)


@st.fragment(run_every=1)
def watch(
    ws: Workspace, running: Sequence[Check], draw: Callable[[], None], stop: str = "Stop"
) -> None:
    """Draws these runs every second, and the whole page once one has ended."""
    if not all(runs.is_running(ws, check) for check in running):
        st.rerun()
    draw()
    if st.button(stop, f"stop {running[0].id}", icon=":material/stop:"):
        for check in running:
            runs.stop(ws, check)
        st.toast("Stopping, once the calls under way are in.")


def _bars_of_checks(ws: Workspace, running: Sequence[Check]) -> None:
    for check in running:
        latest = runs.latest(ws, check).values()
        n_done, n_total = sum(run.n_done for run in latest), sum(run.n_total for run in latest)
        held_up = (run for run in latest if run.state is RunState.RUNNING and run.message)
        status = ", ".join([f"{n_done:,} of {n_total:,}", *(run.message for run in held_up)][:2])
        st.progress(
            min(1.0, n_done / max(1, n_total)),
            f"**{text.literal(check.name)}** · {text.literal(status)}",
        )


def other_runs(ws: Workspace, others: Sequence[Check]) -> None:
    """The runs of the checks that are not open: those under way, and those that failed."""
    failed = [
        check.name
        for check in others
        if any(run.state is RunState.FAILED for run in runs.latest(ws, check).values())
    ]
    if failed:
        text.warning(f"The last run of {quoted(failed)} could not finish. Open a check to see why.")
    if running := [check for check in others if runs.is_running(ws, check)]:
        watch(ws, running, lambda: _bars_of_checks(ws, running), "Stop the other checks")


def _kept(name: str) -> dict[str, Any]:
    """A sample or a cost limit must not be forgotten while its field is off the page."""
    return {"key": f"run option {name}", "persist_state": "session"}


def _settle(check: Check, was_settled: bool) -> bool:
    """It starts on for a check that has been settled, or the next run would pay for the rest."""
    if len(check.panel.judges) < 2:
        return False
    why_not = why_not_settle(check.panel)
    is_on = st.toggle(
        "Ask in turn, until the verdict is settled",
        was_settled,
        help=text.literal(why_not or _SETTLING),
        disabled=bool(why_not),
        **_kept(f"settle {check.id}"),
    )
    return is_on and not why_not


def _options(check: Check, was_settled: bool) -> RunOptions:
    def limit(name: str, label: str, low: float, otherwise: str) -> Any:
        return st.number_input(label, low, value=None, placeholder=otherwise, **_kept(name))

    def count(name: str, label: str, most: int, is_off: bool = False) -> Any:
        usual = getattr(RunOptions, name)
        number = st.number_input(label, 1, most, usual, disabled=is_off, **_kept(name))
        return usual if is_off else number

    with st.popover("Options", icon=":material/tune:"):
        settle = _settle(check, was_settled)
        return RunOptions(
            settle=settle,
            labelled_only=st.toggle("Labelled rows only", **_kept("labelled")),
            provider_batch=st.toggle(
                "Half price, within 24 hours",
                help="Uses OpenAI's and Anthropic's batch services. Other judges are asked live.",
                **_kept("provider_batch"),
            ),
            sample=limit("sample", "Only a sample of this many rows", 1, "All"),
            max_cost=limit("cost", "Stop at this cost (US dollars)", 0.0, "No limit"),
            concurrency=count("concurrency", "Calls at once, for each judge", MAX_CONCURRENCY),
            batch_size=count("batch_size", "Rows in a call (they can sway each other)", 100),
            repeats=count("repeats", "Times to ask, to see how often a judge flips", 20, settle),
        )


def _kept_to(options: RunOptions) -> str:
    """What the options, which are folded away, keep a run to."""
    rows = "labelled row" if options.labelled_only else "row"
    if options.sample:
        return f"a sample of {counted(options.sample, rows)}"
    return "the labelled rows" if options.labelled_only else ""


@st.dialog("Try on 3 rows", width="large", on_dismiss="rerun")
def _trial(ws: Workspace, check: Check) -> None:
    text.caption(
        "You see these rows' verdicts here, so your labels on them will not count as blind."
    )
    with st.spinner("Waiting for the replies…", show_time=True):
        tried = runs.trial(ws, check, again=st.session_state.get("try again", False))
    cached = False
    for name, replies in tried.items():
        st.subheader(text.literal(name), anchor=False)
        for message in {str(reply) for reply in replies if isinstance(reply, CallError)}:
            text.error(message)
        for reply in (reply for reply in replies if not isinstance(reply, CallError)):
            [result] = reply.results
            title = f"{wording.result_title(result)}: {wording.result_words(result)[:160]}"
            parts = {"Request": reply.request, "Reply": reply.text}
            if not reply.usage.calls and not reply.request:
                cached, parts = True, {"Stored reason": wording.result_words(result)}
            with st.expander(text.literal(" ".join(title.split()))):
                for part, content in parts.items():
                    st.caption(part)
                    st.code(content, language=None, wrap_lines=True)
    if cached:
        text.caption("Rows that were judged already show their stored verdict, which cost nothing.")
        st.button("Ask again, to see the requests and replies", key="try again")


@st.dialog("Run every check", width="medium")
def _run_every(ws: Workspace, every: Sequence[Check], options: RunOptions) -> None:
    with text.errors_shown():
        lines = [
            {
                "Check": check.name,
                "Judge": plan.judge.name,
                "To run": wording.forecast(plan.estimate(), options.settle, plan.remark),
            }
            for check in every
            for plan in runs.plans(ws, check, options)
            if plan.n_questions
        ]
        if not lines:
            st.markdown("Every judge has been asked about these rows already.")
            return
        text.table(lines)
        text.caption(
            "The options hold for each check. A cost limit holds for all of them together."
        )
        if st.button("Run them", type="primary", icon=":material/play_arrow:"):
            runs.submit(ws, every, options)
            st.rerun()


def run_panel(ws: Workspace, check: Check, others: Sequence[Check] = ()) -> bool:
    """Says whether a run is under way or on offer."""
    every = runs.progress(ws, check)
    if any(progress.running for progress in every):
        watch(ws, [check], lambda: _bars(runs.progress(ws, check)))
        return True
    _bars(every)
    asked = [progress.account for progress in every if progress.account.usage]
    if not asked:
        return False
    forecasts, buttons = st.container(), st.container(horizontal=True)
    first = buttons.container(horizontal=True, width="content")
    with buttons:
        options = _options(check, verdicts.was_settled(ws, check))
    plans = [plan for plan in runs.plans(ws, check, options) if plan.n_questions]
    for plan in plans:
        forecast = wording.forecast(plan.estimate(), options.settle, plan.remark)
        forecasts.caption(text.literal(f"To run {plan.judge.name}: {forecast}."))
    pending, kept_to = any(account.n_pending for account in asked), _kept_to(options)
    if kept_to and (plans or pending):
        done = "" if plans else ", with nothing left to ask there"
        forecasts.caption(f"A run is kept to {kept_to}{done}. Change that under **Options**.")
    run = (plans or pending) and first.button(
        "Run judges",
        type="primary",
        icon=":material/play_arrow:",
        disabled=bool(kept_to and not plans),
    )
    if others and first.button("Run every check", icon=":material/playlist_play:"):
        _run_every(ws, [check, *others], options)
    retry = any(account.n_no_verdict for account in asked) and first.button(
        "Retry the rows without a verdict", icon=":material/replay:"
    )
    if first.button("Try on 3 rows", icon=":material/science:"):
        _trial(ws, check)
    options = replace(options, retry=retry)
    if retry and kept_to and not any(plan.n_questions for plan in runs.plans(ws, check, options)):
        text.warning(f"The rows without a verdict are outside {kept_to}. See Options.")
    elif run or retry:
        runs.submit(ws, [check], options)
        st.rerun()
    return bool(plans) or (pending and not kept_to)
