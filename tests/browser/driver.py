"""The real app in a process of its own, and the steps that a person takes in it."""

import os
import secrets
import shutil
import socket
import time
from contextlib import nullcontext, suppress
from pathlib import Path

from playwright.sync_api import TimeoutError as PlaywrightTimeout
from playwright.sync_api import expect

from tests.needs import ROOT
from tests.processes import fork

# The headless shell loads a page in half the time.
_NAMES = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")
CHROMIUM = os.environ.get("CHROMIUM") or next(filter(None, map(shutil.which, _NAMES)), None)
QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    # Pages live too briefly to repay the best compiler, or frequent garbage collection.
    "--js-flags=--no-turbofan --no-flush-bytecode --min-semi-space-size=32 "
    "--initial-old-space-size=1024",
]
PATIENCE = 60_000  # milliseconds
ROW = "#row[data-key]:not([data-key=''])"
PAGES = sorted(path.stem for path in (ROOT / "pages").glob("*.py"))

expect.set_options(timeout=PATIENCE)


def free_port():
    """One below those that the system hands out, so that it stays free while no app holds it."""
    while True:
        with socket.socket() as probe, suppress(OSError):
            probe.bind(("127.0.0.1", 10_000 + secrets.randbelow(20_000)))
            return probe.getsockname()[1]


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class App:
    def __init__(self, folder, env=None, command=("kappalab",), cold=True, port=None):
        self.port = port or free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.db = folder / "kappalab.db"
        self.log = folder / "app.log"
        flag = "--server.port" if command[0] == "streamlit" else "--port"
        self._command = [*command, flag, str(self.port)]
        self._env = {"STREAMLIT_SERVER_HEADLESS": "true", **(env or {})}
        self._cold = cold

    def start(self):
        self._process = fork(self._command, self.log, self._env, self.db.parent, self._cold)
        deadline = time.monotonic() + PATIENCE / 1000
        while self._process.is_alive() and time.monotonic() < deadline:
            if is_listening(self.port):
                return self
            time.sleep(0.01)
        self.kill()
        raise RuntimeError(f"The app did not start:\n{self.log.read_text()}")

    def kill(self):
        self._process.kill()
        self._process.join()


def prepare(context):
    """For a page, or every page of a context, before it loads: `settle` needs it."""
    context.set_default_timeout(PATIENCE)
    context.add_init_script(path=Path(__file__).with_name("in_page.js"))


def settle(page):
    """Wait until every run of the script that the page has asked for is drawn."""
    page.evaluate("patience => settled(patience)", PATIENCE)


def visit(page, url):
    page.goto(url)
    settle(page)


def reload(page):
    page.reload()
    settle(page)


def click(page, name):
    page.get_by_role("button", name=name).last.click()
    settle(page)


def go(page, name):
    page.get_by_test_id("stSidebarNav").get_by_role("link", name=name).click()
    settle(page)
    expect(page.get_by_role("heading", name=name, exact=True)).to_be_visible()
    settle(page)


def visit_every_page(page, app):
    """By the navigation, or by its address where that does not list it. None may show an error."""
    for name in PAGES:
        if page.get_by_test_id("stSidebarNav").get_by_role("link", name=name).count():
            go(page, name.title())
        else:
            visit(page, f"{app.url}/{name}")
            expect(page.get_by_role("heading", name=name.title(), exact=True)).to_be_visible()
        expect(page.get_by_test_id("stAlertContentError")).to_have_count(0)


def fill(page, label, text):
    field = page.get_by_role("textbox", name=label)
    field.fill(text)
    field.blur()
    settle(page)


def choose(page, label, *options):
    """Pick from a select box, or type a new option into one that takes them."""
    for option in options:
        box = page.get_by_role("combobox", name=label).last
        listed = page.get_by_role("option")
        wanted = listed.filter(has=page.get_by_text(option, exact=True))
        wanted = wanted.or_(listed.filter(has_text=f"Add: {option}")).first
        for patience in (2000, PATIENCE):  # the list closes if the page scrolls or unfolds
            with suppress(PlaywrightTimeout) if patience < PATIENCE else nullcontext():
                box.click()
                box.fill(option)
                wanted.click(timeout=patience)
                break
        settle(page)
    if page.get_by_role("option").count():
        page.keyboard.press("Tab")


def shown_key(page):
    return page.locator(ROW).get_attribute("data-key")


def all_saved(page, what="labels"):
    """Not by `expect`, which soon looks only once a second."""
    page.locator("#saved").wait_for_function(
        f"line => line.textContent === 'All {what} are saved.'"
    )
    settle(page)


def click_mark(page, selector):
    mark = page.locator(selector).first
    mark.scroll_into_view_if_needed()
    box = mark.bounding_box()
    page.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2, steps=3)
    page.wait_for_timeout(200)
    page.mouse.down()
    page.mouse.up()


def sign_in(page, email, verified=True):
    page.get_by_role("button", name="Sign in").click()
    page.get_by_label("Address").fill(email)
    page.get_by_label("Verified").set_checked(verified)
    page.get_by_role("button", name="Go on").click()
    expect(page.get_by_role("button", name="Sign out")).to_be_visible()
    settle(page)
