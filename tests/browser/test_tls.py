"""Invitation links over TLS, in both ways that docs/server.md gives."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest

from kappalab.domain import Role
from tests.browser.driver import (
    all_saved,
    click,
    fill,
    free_port,
    go,
    is_listening,
    prepare,
    shown_key,
    visit,
)
from tests.lab import wait_until
from tests.needs import ROOT, lacking
from tests.samples import own_log

SHARE = ("kappalab", "app", "--share")
NGINX = shutil.which("nginx") or shutil.which("nginx", path="/usr/sbin")


@pytest.fixture
def check(add_check):
    return add_check({"text": [f"Row {n}" for n in range(20)], "judge": [True] * 20})


@pytest.fixture
def certificate(tmp_path):
    if not shutil.which("openssl"):
        lacking("openssl")
    command = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=127.0.0.1"
    files = "-out kappalab.crt -keyout kappalab.key"
    subprocess.run(f"{command} {files}".split(), check=True, capture_output=True)
    return tmp_path / "kappalab.crt", tmp_path / "kappalab.key"


@pytest.fixture
def nginx(certificate, tmp_path):
    """Puts the docs' own configuration before an app, and gives its address."""
    if not NGINX:
        lacking("nginx")
    started = []

    def before(app):
        port = free_port()
        server = re.search(r"```nginx\n(.*?)```", (ROOT / "docs/server.md").read_text(), re.S)[1]
        ours = {"443": f"127.0.0.1:{port}", ":8501": f":{app.port}", "/etc/ssl": str(tmp_path)}
        server = re.sub("|".join(ours), lambda theirs: ours[theirs[0]], server)
        kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        folders = "".join(f"{kind}_temp_path {tmp_path / kind};" for kind in kinds)
        Path("nginx.conf").write_text(
            "daemon off; master_process off; pid nginx.pid; events {}"
            f"http {{ access_log off; {folders} {server} }}"
        )
        started.append(
            subprocess.Popen([NGINX, "-p", tmp_path, "-c", "nginx.conf", "-e", "stderr"])
        )
        wait_until(lambda: is_listening(port))
        return f"https://lab.localhost:{port}"  # a name that Chromium takes for loopback

    yield before
    for process in started:
        process.kill()
        process.wait()


@pytest.fixture
def invites_and_labels(browser, ws, check):
    """The owner opens their link and invites Ann, who labels a row by hers."""

    def by(owners_link):
        with browser.new_context(ignore_https_errors=True) as context:
            prepare(context)
            page = context.new_page()
            visit(page, owners_link)
            go(page, "Label")
            click(page, "Invite")
            fill(page, "Their name", "Ann")
            click(page, "Make the link")
            sent = page.get_by_role("dialog").locator("code").inner_text()
            assert sent.split("token=")[0] == owners_link.split("token=")[0]

            context.clear_cookies()
            visit(page, sent)
            shown_key(page)
            page.keyboard.press("f")
            all_saved(page)
            [entrance] = [c for c in context.cookies() if c["name"].startswith("kappalab")]
            assert entrance["secure"] and entrance["httpOnly"]
        labels = own_log(ws.acting_as("Ann", Role.REVIEWER), check)
        assert [entry.label for entry in labels] == ["fail"]

    return by


def printed_link(app):
    def found():
        return re.search(r"owner's link: (\S+)", app.log.read_text())

    wait_until(found)
    return found()[1]


def test_with_a_certificate_of_its_own(invites_and_labels, start_app, certificate):
    names = ("STREAMLIT_SERVER_SSL_CERT_FILE", "STREAMLIT_SERVER_SSL_KEY_FILE")
    app = start_app(command=SHARE, env=dict(zip(names, map(str, certificate), strict=True)))
    assert printed_link(app).startswith("https://")
    invites_and_labels(printed_link(app))


def test_behind_nginx(invites_and_labels, start_app, nginx):
    app = start_app(command=SHARE)
    invites_and_labels(printed_link(app).replace(app.url, nginx(app)))
