"""Run with UPDATE_DOCS=1 to rewrite the parameter reference."""

import inspect
import os
import re
import subprocess
import sys

import pytest
from support import IIWA, ROOT, blocks

from ur5e_ik.settings import GROUPS, Settings
from ur5e_ik.settings.declaration import declarations_of

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def shown(value):
    if isinstance(value, dict):
        return ", ".join(f"`{name}`: {shown(member)}" for name, member in value.items())
    if isinstance(value, tuple):
        return f"[{', '.join(map(shown, value))}]" if value else ""
    if isinstance(value, bool):
        return f"`{str(value).lower()}`"
    return f"{value:g}" if isinstance(value, int | float) else value and f"`{value}`"


def parameter_table(group):
    """A group's docstring as a heading and a note, and a row for each of its parameters."""
    title, _, rest = inspect.getdoc(group).partition("\n\n")
    note = [rest, ""] if rest else []
    lines = [
        f"### {title.removesuffix('.')}",
        "",
        *note,
        "| Parameter | Default | Meaning | Allowed | Live |",
        "|---|---|---|---|---|",
    ]
    rows = []
    for name, declared in declarations_of(group).items():
        parts = {f".{part}": each for part, each in (declared.parts or {}).items()} or {"": declared}
        rows += [(name, suffix, each) for suffix, each in parts.items()]
    for name, suffix, declared in rows:
        cells = [
            f"`{name}.<name>{suffix}`" if declared.is_family else f"`{name}`",
            shown(getattr(Settings(), name)),
            declared.description,
            declared.value_type.allowed,
            "yes" if declared.is_live else "",
        ]
        lines.append(f"| {' | '.join(cells)} |")
    return "\n".join(lines) + "\n"


def test_the_parameter_reference_matches_the_declarations():
    table = "\n".join(parameter_table(group) for group in GROUPS)
    page = ROOT / "docs" / "configuration.md"
    expected = re.sub(r"(?<=<!-- parameters -->\n).*?(?=<!-- end -->)", table, page.read_text(), flags=re.S)
    if os.environ.get("UPDATE_DOCS"):
        page.write_text(expected)
    assert table in page.read_text()


def test_the_hand_tracker_on_the_teleoperation_page_runs(capsys):
    names = {}
    exec(blocks(ROOT / "docs" / "teleoperation.md", "python")[0], names)
    assert "released" in capsys.readouterr().out
    assert names["arm"].tool_pose[1, 3] > 0.17


def test_the_library_page_runs():
    names = {"iiwa_urdf": IIWA}
    exec("\n".join(blocks(ROOT / "docs" / "library.md", "python")), names)
    assert names["elbow_down"].shape == (6,)


def test_the_controller_page_runs(capsys):
    exec("\n".join(blocks(ROOT / "docs" / "controller.md", "python")), {})
    assert "is held back by the keep-out box 'crate'" in capsys.readouterr().out


def test_the_two_arms_page_runs(capsys):
    exec("\n".join(blocks(ROOT / "docs" / "two-arms.md", "python")), {})
    assert "is held back by leader/" in capsys.readouterr().out


def test_the_tour_of_a_setpoint_names_real_functions():
    tour = re.findall(r"^\d\. `(\S+\.py)`, `(\w+)`", (ROOT / "docs" / "contributing.md").read_text(), re.M)
    assert len(tour) == 7
    for path, function in tour:
        assert f"def {function}(" in (ROOT / "ur5e_ik" / path).read_text()


def test_the_planning_page_runs():
    names = {"iiwa_urdf": IIWA}
    exec("\n".join(blocks(ROOT / "docs" / "planning.md", "python")), names)
    assert names["trajectory"].duration > 0


def test_the_roadmaps_page_runs(tmp_path, monkeypatch):
    pytest.importorskip("clarabel")
    monkeypatch.chdir(tmp_path)
    names = {}
    exec(blocks(ROOT / "docs" / "roadmaps.md", "python")[0], names)
    assert names["route"].joints[-1] == pytest.approx(names["right"])


def test_the_program_and_the_configuration_shown_are_sound(tmp_path):
    for page in ("programs", "configuration", "tools-and-frames"):
        (tmp_path / "shown.yaml").write_text(blocks(ROOT / "docs" / f"{page}.md", "yaml")[0])
        command = [sys.executable, "-m", "ur5e_ik", "check", "shown.yaml"]
        assert subprocess.run(command, cwd=tmp_path).returncode == 0


def test_links_lead_somewhere():
    links = [(page, link) for page in PAGES for link in re.findall(r"\]\((?!http)([^)#]+)", page.read_text())]
    assert links
    assert [link for page, link in links if not (page.parent / link).exists()] == []
