"""The README and the docs hold: their examples run, and what they link to and quote is there."""

import json
import re
import shlex
import tomllib
from functools import partial
from pathlib import Path

import pytest
import yaml
from typer.main import get_command

from kappalab.cli import cli, with_command
from kappalab.demo import DEMOS, LABEL_COLUMN
from kappalab.domain import Label, Queue
from kappalab.judges.llm import is_provider
from kappalab.workspace.calibrating import evaluation
from kappalab.workspace.defining import choices
from kappalab.workspace.demo import add_demo, add_reference_labels
from kappalab.workspace.labelling import label_log, queues
from tests import doc_files
from tests.needs import ROOT
from tests.samples import cells

_COMMANDS = get_command(cli).commands
_BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.S | re.M)
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").glob("*.md"))]
GUIDES = ("find-failures", "calibrate", "compare-systems", "watch-production", "teams")


def _text(page):
    return page.read_text(encoding="utf-8")


def _unwrapped(text):
    return " ".join(text.split())


def _source(*patterns):
    return "\n".join(_text(file) for pattern in patterns for file in ROOT.glob(pattern))


def _leaves_the_stand_in(text):
    """It names an address, a model to download, or a provider that the stand-in does not play."""
    kinds = re.findall(r"(?<![\w-])([a-z][\w-]*):\w", text)
    others = [kind for kind in kinds if kind not in ("openai", "anthropic") and is_provider(kind)]
    return bool(others or re.search(r"://|base_url|local:|\$", text))


def _only_parsed(words):
    """These serve until stopped, or need a writer or PostgreSQL. Other tests run them."""
    is_apart = words[0] in ("app", "worker", "improve") or "--queue" in words
    return is_apart or _leaves_the_stand_in(" ".join(words))


def _shell(command, script):
    """Returns what it printed."""
    printed = ""
    for line in script.replace("\\\n", " ").splitlines():
        if not line.startswith("kappalab"):
            continue
        words = with_command(shlex.split(line, comments=True)[1:])
        if _only_parsed(words):
            _COMMANDS[words[0]].make_context(words[0], words[1:])
        else:
            done = command(shlex.join(words))
            assert done.status == int("# exits with 1" in line), f"{line}\n{done.err}"
            printed += done.out
    return printed


def _python(code, names):
    if _leaves_the_stand_in(code):
        compile(code, "example", "exec")
        return
    known = set(names)
    exec(code, names)
    for name in set(names) - known:
        if name.startswith("test_"):
            names[name]()


def _toml(command, text):
    if "judges" in tomllib.loads(text) and not _leaves_the_stand_in(text):
        Path("example.toml").write_text(text)
        _shell(command, "kappalab run answers.csv --check example.toml --db example.db")


def run_page(page, command, capsys):
    """Returns what its Python has defined."""
    doc_files.write()
    names, printed = {}, ""
    for language, text in _BLOCK.findall(_text(page)):
        if language == "text":
            assert _unwrapped(text) in _unwrapped(printed)
        elif language == "sh":
            printed = _shell(command, text)
        elif language == "python":
            _python(text, names)
            printed = capsys.readouterr().out
        elif language == "toml":
            _toml(command, text)
        elif language == "yaml":
            for job in yaml.safe_load(text)["jobs"].values():
                _shell(command, "\n".join(step.get("run", "") for step in job["steps"]))
    return names


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if "```" in _text(page) and page.stem != "pointblank"],
    ids=lambda page: page.name,
)
def test_the_examples_run(page, command, llm, capsys):
    llm.answer = doc_files.answer
    run_page(page, command, capsys)


@pytest.mark.filterwarnings("ignore:ChatOpenAI")
def test_the_recipe_calibrates_a_step_that_pointblank_interrogated(
    command, llm, capsys, monkeypatch
):
    import chatlas

    # pointblank ignores OPENAI_BASE_URL, and would call the real provider.
    on_loopback = partial(chatlas.ChatOpenAI, base_url=llm.env["OPENAI_BASE_URL"])
    monkeypatch.setattr(chatlas, "ChatOpenAI", on_loopback)
    llm.answer = doc_files.answer
    names = run_page(ROOT / "docs/pointblank.md", command, capsys)
    assert cells(names["calibration"]) == (3, 1, 1, 1)
    assert names["validation"].n_passed(i=1, scalar=True) == 4
    [call] = llm.calls
    assert "about_product" not in json.dumps(call.body)


def _prose(page):
    return _BLOCK.sub("", _text(page))


def _links(page):
    return re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", _prose(page))


def _anchors(page):
    """As GitHub makes them."""
    headings = re.findall(r"^#+ (.+)", _prose(page), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_relative_link_and_anchor_resolves():
    broken = [
        f"{page.name}: {path}#{anchor}"
        for page in PAGES
        for path, anchor in _links(page)
        if not (target := page.parent / path if path else page).exists()
        or (anchor and anchor not in _anchors(target))
    ]
    assert broken == []


def test_the_pages_that_code_and_messages_point_to_are_there():
    code = _source("core/**/*.py", "pages/*.py", "scripts/*.py", "*.yaml", "Dockerfile")
    pointers = set(re.findall(r"(docs/[\w-]+\.md)#?([\w-]*)", code))
    assert pointers
    for path, anchor in pointers:
        assert anchor in _anchors(ROOT / path) | {""}


def test_the_readme_lists_every_page():
    assert set(PAGES[1:]) - {ROOT / path for path, _ in _links(PAGES[0])} == set()


@pytest.mark.parametrize("guide", GUIDES)
def test_a_guide_opens_with_an_example_on_the_clones_files_and_a_picture(guide):
    opening = _text(ROOT / f"docs/{guide}.md").partition("\n## ")[0]
    assert "```sh\nkappalab" in opening
    assert "](pictures/" in opening
    files = re.findall(r"[\w/-]+\.(?:csv|jsonl)", opening)
    assert [file for file in files if not (ROOT / file).exists()] == []


def _missing(pattern, is_there, pages=PAGES):
    return [
        f"{page.name}: {words}"
        for page in pages
        for found in re.findall(pattern, _prose(page), re.S)
        if not is_there(words := _unwrapped(found))
    ]


def test_what_the_manual_puts_in_bold_is_written_in_the_app():
    # The outline names Compare's tabs.
    app = _source("pages/*.py", "core/*/ui/**/*.py", "core/*/ui/web/*.js", "core/**/outline.py")
    assert _missing(r"\*\*(.+?)\*\*", app.__contains__) == []


def test_the_options_and_variables_that_the_manual_names_exist():
    flags = {"--help", "--version"}
    for each in _COMMANDS.values():
        flags.update(flag for p in each.params for flag in (*p.opts, *p.secondary_opts))
    manual = [page for page in PAGES if page.stem != "measurements"]
    assert _missing(r"`(--[a-z-]+)", flags.__contains__, manual) == []
    assert _missing(r"KAPPALAB_\w+", _source("core/**/*.py").__contains__) == []


def test_the_files_and_benchmarks_that_the_manual_names_exist():
    def is_there(path):
        return (ROOT / path).exists() or (ROOT / "core/kappalab" / path).exists()

    assert _missing(r"`(\w+/[\w/]+\.(?:py|md|toml))`", is_there) == []
    assert _missing(r"benchmarks\.([a-z_]+)", lambda name: is_there(f"benchmarks/{name}.py")) == []


def test_the_guide_to_calibrating_quotes_what_its_steps_give(ws, command):
    check = add_demo(ws)
    reference = dict(DEMOS["qa"].rows()["id", LABEL_COLUMN].rows())
    first = queues.serve(ws, check, Queue.RANDOM).rows[:10]
    assert "child lock" in str(first[0].fields)
    assert "22:00 to 07:00" in str(first[1].fields)
    given = [label_log.Submission(r.key, check.id, r.key, Label(reference[r.key])) for r in first]
    label_log.record(ws, given)
    said = command("calibrate").out

    check = add_reference_labels(ws, check)
    said += command("calibrate").out
    calibration = evaluation.load(ws, check).calibration
    assert (calibration.false_pass, calibration.false_fail) == (9, 37)

    check = choices.adopt_panel(ws, evaluation.load(ws, check), calibration.findings.best_panel)
    sweep = calibration.findings.thresholds["deberta-base"]
    choices.adopt_threshold(ws, evaluation.load(ws, check), "deberta-base", sweep)
    said += command("calibrate").out

    quotes = re.findall(r"(?:^> .+\n)+", _prose(ROOT / "docs/calibrate.md"), re.M)
    quotes = [_unwrapped(quote.replace("> ", "")) for quote in quotes]
    assert len(quotes) > 5
    assert [quote for quote in quotes if quote not in said] == []


def _keys(content):
    if isinstance(content, dict):
        return set(content).union(*map(_keys, content.values()))
    return set().union(*map(_keys, content)) if isinstance(content, list) else set()


def test_every_key_of_a_json_report_is_documented_at_any_depth(command):
    doc_files.write()
    command(
        "calibrate answers.csv --labels ok_ann --labels ok_bo --by topic --report report.json "
        "--judge a=column:grader --judge b=score:similarity>=0.6"
    )
    keys = _keys(json.loads(Path("report.json").read_text(encoding="utf-8")))
    documented = re.findall(r"\w+", " ".join(re.findall("`.+?`", _prose(ROOT / "docs/json.md"))))
    assert keys - set(documented) == {"ok_ann", "ok_bo", "topic"}
