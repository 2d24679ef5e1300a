from kappalab.domain import Panel
from kappalab.workspace.defining import checks
from tests.samples import PROMPT, add_check


def form(ws, check):
    from kappalab.ui.checks.form import check_form

    check_form(ws, check)


def test_a_judge_is_moved_up_to_be_asked_sooner(ws, draw):
    a, b, c = (f"{name}=rule:length?max=9" for name in "abc")
    app = draw(form, ws, add_check(ws, panel=Panel((a, b, c), PROMPT, ("review",))))
    for label in ("Move up", "Save check"):
        [button for button in app.button if button.label == label][-1].click().run()
    assert checks.last_used(ws).panel.judges == (a, c, b)
