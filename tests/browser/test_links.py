"""A server that runs with --share."""

import http.client
import json
import re
from dataclasses import replace
from pathlib import Path

import pytest
from playwright.sync_api import expect
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from kappalab.domain import Role
from kappalab.workspace.defining import checks
from kappalab.workspace.labelling import invitations
from tests.browser.driver import PAGES, ROW, all_saved, click, fill, go, shown_key, visit
from tests.browser.stream import session
from tests.lab import wait_until
from tests.samples import own_log

SHARE = ("kappalab", "app", "--share")
SECRETS = (b"REASON-FOR-OWNERS", b"column:judge", b"ANOTHER CHECK", b"OTHER FILE", b"Kappa is")


@pytest.fixture
def others(add_check, ws, check):
    sibling = checks.save(ws, replace(check, id=0, name="ANOTHER CHECK"))
    elsewhere = add_check({"text": ["OTHER FILE"], "judge": [True]}, name="OTHER FILE")
    checks.use(ws, check)
    return sibling, elsewhere


@pytest.fixture
def check(add_check):
    texts = [f"Row {n}" for n in range(80)]
    return add_check({"text": texts, "judge": [True] * 80, "reason": ["REASON-FOR-OWNERS"] * 80})


def owners_token(app, n_starts=1):
    def printed():
        return re.findall(rf"{app.url}/enter\?token=(\w+)\n", app.log.read_text())

    wait_until(lambda: len(printed()) == n_starts)
    return printed()[-1]


def link(app, token):
    return f"{app.url}/enter?token={token}"


def cookie(app, token):
    return {"name": f"kappalab_{app.port}", "value": token}


def ask(app, path, token=None, method="GET", **headers):
    connection = http.client.HTTPConnection("127.0.0.1", app.port)
    if token:
        headers["Cookie"] = f"kappalab_{app.port}={token}"
    connection.request(method, path, headers=headers)
    answer = connection.getresponse()
    answer.body = answer.read()
    connection.close()
    return answer


def opens_socket(app, path, token=None, origin=None):
    headers = {"Cookie": f"kappalab_{app.port}={token}"} if token else {}
    address = f"ws://127.0.0.1:{app.port}{path}"
    try:
        with connect(address, origin=origin, additional_headers=headers, proxy=None):
            return True
    except InvalidStatus:
        return False


def given(ws, check):
    return [entry.label for entry in own_log(ws.acting_as("Ann", Role.REVIEWER), check)]


def test_no_route_answers_without_a_live_token(start_app, ws, check):
    revoked = invitations.invite(ws, "Bob", [check])
    invitations.revoke(ws, invitations.find(ws, revoked))
    app = start_app(command=("tests.browser.with_routes", "--share"))
    owner, routes = owners_token(app), json.loads(Path("routes.json").read_text())
    for part in ("attached", "media", "upload_file", "stream"):
        assert any(part in path for _, path, _ in routes)
    routes += [("Page", f"/{name}", []) for name in PAGES]
    for kind, pattern, methods in routes:
        path = re.sub("{.*?}", "x", pattern) or "/"
        if kind == "WebSocketRoute":
            opened = [opens_socket(app, path, token) for token in (None, "0", revoked, owner)]
            assert opened == [False, False, False, True]
            continue
        for method in methods or ["GET"]:
            for token in (None, "0", revoked):
                answer = ask(app, path, token, method)
                # The door, and not a refusal of the route's own.
                assert (answer.status, answer.headers["Cache-Control"]) == (403, "no-store"), path
                assert method == "HEAD" or b'id="unsent"' in answer.body
    assert ask(app, "/label", owner).status == 200


def test_a_token_is_traded_for_a_cookie_that_opens_only_what_is_its_holders(start_app, ws, check):
    ann, app = invitations.invite(ws, "Ann", [check]), start_app(command=SHARE)
    owner = owners_token(app)
    for _ in range(2):  # a previewer comes first
        traded = ask(app, f"/enter?token={ann}")
        assert (traded.status, traded.headers["Location"], traded.body) == (303, "label", b"")
    assert "HttpOnly" in traded.headers["Set-Cookie"] and "Secure" not in str(traded.headers)
    behind_tls = ask(app, f"/enter?token={ann}", **{"X-Forwarded-Proto": "https"})
    assert "Secure" in behind_tls.headers["Set-Cookie"]
    assert b"private window" in ask(app, f"/enter?token={ann}", owner).body
    for method, path in (("GET", "/media/x"), ("PUT", "/_stcore/upload_file/x/x")):
        assert [b"Only an owner" in ask(app, path, t, method).body for t in (ann, owner)] == [1, 0]
    assert not opens_socket(app, "/_stcore/stream", owner, f"http://127.0.0.1:{app.port + 1}")

    with session(app, [cookie(app, ann)]) as tab:
        tab.open("label")
        invitations.revoke(ws, invitations.find(ws, ann))
        with pytest.raises(ConnectionClosed):
            tab.open("label")
    bob = invitations.invite(ws, "Bob", [check])
    app.kill()
    again = owners_token(app.start(), n_starts=2)
    assert [ask(app, "/", token).status for token in (owner, again, bob)] == [403, 200, 200]
    assert [b"terminal" in ask(app, "/", token).body for token in (owner, ann)] == [True, False]
    assert ann not in app.log.read_text()


def test_an_invited_reviewer_labels_reaches_nothing_else_and_is_revoked_in_an_open_tab(
    page, heard, new_page, start_app, ws, check, others
):
    app, owner = start_app(command=SHARE), new_page()
    visit(owner, link(app, owners_token(app)))
    go(owner, "Label")
    click(owner, "Invite")
    fill(owner, "Their name", "Ann")
    owner.get_by_role("spinbutton", name="Rows to ask for").fill("2")
    click(owner, "Make the link")
    sent = owner.get_by_role("dialog").locator("code").inner_text()

    visit(page, sent)
    assert "token" not in page.url + page.evaluate("document.referrer")
    assert "kappalab" not in page.evaluate("document.cookie")
    expect(page.get_by_text("2 rows, about 1 minute")).to_be_visible()
    for key in "pf":
        shown_key(page)
        page.keyboard.press(key)
    expect(page.get_by_text("Thank you")).to_be_visible()
    expect(page.get_by_text("Please label")).to_have_count(0)
    assert given(ws, check) == ["pass", "fail"]
    expect(
        page.locator("a[href]:not([href^='#']), [data-testid=stSidebar], #figures *")
    ).to_have_count(0)
    for name, other in zip(PAGES, others * len(PAGES), strict=False):
        query = f"check={other.id}&dataset={other.dataset.id}&reviewer=local&show=verdicts"
        with session(app, page.context.cookies()) as tab:
            drawn = tab.open(name, query)
        assert ([title.value for title in drawn.title], len(drawn.error)) == (["Label"], 0)
        assert not {button.label for button in drawn.button} - {"Go on anyway"}
        heard += tab.heard
    assert b"Row " in heard and not [secret for secret in SECRETS if secret in heard]

    click(page, "Go on anyway")
    expect(page.locator(ROW)).to_be_focused()
    click(owner, "Revoke")
    assert invitations.every(ws, check.dataset)
    click(owner, "Yes, revoke")
    expect(page.get_by_role("heading", name="This link no longer works")).to_be_visible()
    assert page.goto(sent).status == 403


def test_labels_given_on_a_dead_link_wait_in_the_browser_for_one_that_covers_them(
    page, start_app, ws, check, others
):
    token, app = invitations.invite(ws, "Ann", [check]), start_app(command=SHARE)
    visit(page, link(app, token))
    shown_key(page)
    app.kill()  # so that the tab cannot hear of it before the key is pressed
    invitations.revoke(ws, invitations.find(ws, token))
    page.keyboard.press("f")
    app.start()
    expect(page.get_by_text("1 label has not reached the server")).to_be_visible()

    visit(page, link(app, invitations.invite(ws, "Ann", [others[0]])))
    expect(page.locator("#saved")).to_contain_text("1 from an earlier link")
    assert given(ws, check) == []
    visit(page, link(app, invitations.invite(ws, "ann", [check], is_namesake=True)))
    all_saved(page)
    assert given(ws, check) == ["fail"]
