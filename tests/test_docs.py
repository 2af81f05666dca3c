"""The manual's commands work, its links resolve, and its generated page is current."""

import os
import re
import runpy
import subprocess

from helpers.support import GRADE, ROOT

PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]


def test_command_reference_is_current():
    page = runpy.run_path(str(ROOT / "docs/generate_commands.py"))["render_page"]()
    assert (ROOT / "docs/commands.md").read_text() == page, "run `python docs/generate_commands.py`"


def test_relative_links_resolve():
    broken_links = []
    for page in PAGES:
        for target, anchor in re.findall(r"\]\((?!https?:)([\w./-]*)(?:#([\w-]+))?\)", page.read_text()):
            path = page.parent / target if target else page
            headings = re.findall(r"(?m)^#+ (.*)", path.read_text()) if anchor and path.is_file() else []
            anchors = [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
            if not path.exists() or (anchor and anchor not in anchors):
                broken_links.append(f"{page.name}: {target}#{anchor}")
    assert broken_links == []


def test_tutorial_commands_work(tmp_path):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    script = "".join(re.findall(r"(?s)```sh\n(.*?)```", (ROOT / "docs/tutorial.md").read_text()))
    environment = os.environ | {"PATH": f"{GRADE.parent}{os.pathsep}{os.environ['PATH']}"}
    run = subprocess.run(["sh", "-ec", script], cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert run.returncode == 0 and "passes every worked example" in run.stdout, run.stdout + run.stderr
    assert "Right apart from the factor" in (tmp_path / "grades/feedback/ben/linear_regression.html").read_text()
