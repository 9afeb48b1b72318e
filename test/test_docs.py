import ast
import re
import shlex
import subprocess
import sys
from dataclasses import fields

import click
import pytest

from icarus_ros.cli.main import COMMANDS, main
from icarus_ros.cognition.settings import Settings
from support import ROOT
from support.command import icarus

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_the_readme_lists_every_page():
    assert all(f"(docs/{page.name})" in PAGES[0].read_text() for page in PAGES[1:])


def test_every_setting_is_documented_with_its_default():
    text = (ROOT / "docs" / "ros.md").read_text()
    for setting in fields(Settings):
        assert f"| `{setting.name}` | {str(setting.default).lower()} | " in text


def follow(page, folder):
    """Write a page's files and run its commands, whose output must have the lines under them."""
    text = (ROOT / "docs" / page).read_text()
    ran = 0
    blocks = re.findall(r"(?:<!-- (.*?) -->\n)?```(\w+)\n(.*?)```", text, re.S)
    for direction, language, body in blocks:
        match shlex.split(direction):
            case ["append", name]:
                with (folder / name).open("a") as file:
                    file.write(body + "\n")
            case ["within", name]:
                assert all(part in (folder / name).read_text() for part in body.split("\n\n"))
            case ["replace", name, old, new]:
                (folder / name).write_text((folder / name).read_text().replace(old, new))
        commands = body.split("$ ")[1:] if language == "console" else []
        for command, *lines in map(str.splitlines, commands):
            status = 1 if lines and lines[0].startswith("FAIL") else 0
            done = icarus(*shlex.split(command)[1:], cwd=folder, expect=status)
            output = done.stdout + done.stderr
            ran += 1
            assert all(line in output for line in lines), output
    assert ran >= 2


@pytest.mark.parametrize("page", ["concepts.md", "recipes.md", "plansys2.md"])
def test_a_page_does_what_it_says(page, tmp_path):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    follow(page, tmp_path)


def test_each_message_under_troubleshooting_is_in_the_code():
    texts = []
    for path in (ROOT / "icarus_ros").rglob("*.py"):
        nodes = ast.walk(ast.parse(path.read_text()))
        texts += [str(node.value) for node in nodes if isinstance(node, ast.Constant)]
    code = "\n".join(texts)
    cells = re.findall(r"^\| (`.*?`) \|", (ROOT / "docs" / "troubleshooting.md").read_text(), re.M)
    parts = [part.strip() for cell in cells for part in re.split(r"`, `|`|\.\.\.", cell)]
    assert len(cells) > 50
    assert [part for part in parts if part not in code] == []


def test_the_tutorial_does_what_it_says(tmp_path):
    follow("tutorial.md", tmp_path)
    assert len(icarus("run", "sort.yaml", "--json", cwd=tmp_path).stdout.splitlines()) == 1
    assert "no decision differs" in icarus("replay", "day1", cwd=tmp_path).stdout
    domain = tmp_path / "sort.icarus"
    domain.write_text(domain.read_text().partition("(in-air")[0])  # As it was when recorded.
    assert (
        "no decision differs"
        in icarus("replay", "day1", "--domain", "sort.icarus", cwd=tmp_path).stdout
    )


def test_the_library_examples_run(tmp_path):
    pytest.importorskip("gymnasium")
    examples = [
        code
        for page in PAGES
        for code in re.findall(r"```python\n(.*?)```", page.read_text(), re.S)
    ]
    assert examples
    for code in examples:
        subprocess.run([sys.executable, "-c", code], check=True, timeout=120, cwd=tmp_path)


def test_the_python_example_is_short_and_prints_what_its_page_says(tmp_path):
    text = (ROOT / "docs" / "python.md").read_text()
    code, output = re.search(r"```python\n(.*?)```\n\n```\n(.*?)```", text, re.S).groups()
    assert (len(code.splitlines()) < 30, code.count("icarus_ros")) == (True, 1)
    assert subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True) == output


def test_the_files_that_the_architecture_names_exist():
    names = re.findall(r"`([\w/]+(?:\.py|/))`", (ROOT / "docs" / "architecture.md").read_text())
    assert len(names) > 30
    for name in names:
        assert any(
            (ROOT / base / name).exists() for base in ("", "icarus_ros", "icarus_ros/cognition")
        ), name


@pytest.mark.parametrize("name", COMMANDS)
def test_help_explains_every_option(name):
    command = main.get_command(None, name)
    assert len(command.help) > 80
    assert all(option.help for option in command.params if isinstance(option, click.Option))
    assert "..." not in command.get_short_help_str()
    assert any(f"icarus {name}" in page.read_text() for page in PAGES)
