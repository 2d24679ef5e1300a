"""The door for whoever may not enter, and in the sidebar, who is acting."""

import streamlit as st

from kappalab.domain import KappalabError
from kappalab.ui.assets import asset
from kappalab.ui.server import access
from kappalab.ui.shell import state
from kappalab.ui.widgets import text
from kappalab.workspace.session import LOCAL_USER, Workspace

LONGEST_NAME = 60
_ASKING = "asking for a name"  # kept, or any run of the page would close the dialog

_link_watch = st.components.v2.component("kappalab_link", js=asset("link.js"))


def door(refusal: KappalabError) -> None:
    with st.columns([1, 2, 1])[1]:
        st.title("kappalab", anchor=False)
        if not access.settled().sign_in_host:
            text.warning(str(refusal))
        elif st.user.get("is_logged_in"):
            text.warning(str(refusal))
            st.button("Sign out", on_click=st.logout, icon=":material/logout:")
        else:
            st.write("This workspace is for its members.")
            st.button("Sign in", on_click=st.login, type="primary", icon=":material/login:")


def _signed_in(ws: Workspace) -> None:
    text.caption(f"{st.user['email']} · {ws.role}")
    st.button("Sign out", on_click=st.logout, type="tertiary", icon=":material/logout:")


def _close() -> None:
    state.for_this_visit().pop(_ASKING, None)


@st.dialog("Who is labelling?", on_dismiss=_close)
def _ask_for_name(name: str) -> None:
    """It covers the desk, which is the former reviewer's until the page has run again."""
    with st.form("reviewer", border=False):
        typed = st.text_input("Reviewer's name", name, max_chars=LONGEST_NAME)
        st.caption(
            "Labels given in this tab are kept under that name. Empty it to be yourself, whom "
            f"files call “{LOCAL_USER}”."
        )
        if st.form_submit_button("Label under this name", type="primary"):
            with text.errors_shown():
                state.act_as(typed)
                _close()
                st.rerun()
    if not access.settled().shared:
        st.caption("To invite someone at another computer, start with `kappalab app --share`.")


def _label_as(ws: Workspace) -> None:
    """Without sign-in, people who share the app tell their labels apart by a name."""
    name = "" if ws.reviewer == LOCAL_USER else ws.reviewer
    title = f"Labelling as {text.literal(name)}" if name else "Label as someone else"
    if st.button(title, type="tertiary", icon=":material/person:"):
        state.for_this_visit()[_ASKING] = True
    if state.for_this_visit().get(_ASKING):
        _ask_for_name(name)
    if namesakes := state.typed_name().namesakes:
        text.caption(
            f"This workspace also has labels by {', '.join(namesakes)}. They count as another "
            "reviewer's: type that spelling to go on with them."
        )


def watch_link() -> None:
    if access.settled().by_link:
        _link_watch(key="link")


def sidebar(ws: Workspace, has_check: bool) -> None:
    with st.sidebar:
        if access.settled().sign_in_host:
            _signed_in(ws)
        elif has_check:
            _label_as(ws)
