"""The check that a command means when it has no FILE to describe one."""

from kappalab.cli import terminal
from kappalab.domain import Check
from kappalab.workspace.defining import checks
from kappalab.workspace.session import Workspace


def meant(ws: Workspace, name: str | None) -> Check:
    """Any command or page can change which was used last, so a choice made by that is told."""
    check = checks.find(ws, name)
    if len([each for each in checks.every(ws) if name in (None, each.name)]) > 1:
        cure = "Give it a name of its own" if name else "Choose one with --name"
        terminal.say(
            f'Using the check "{check.name}" of "{check.dataset.name}", which was used last. '
            f"{cure} to be sure of it."
        )
    return check
