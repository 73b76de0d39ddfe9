"""Holds the manual to the product. Run with UPDATE_DOCS=1 to rewrite the parameter reference."""

import contextlib
import functools
import inspect
import itertools
import os
import re
from pathlib import Path

import numpy as np
import pytest
from snippets import Reader, snippets_of
from support import ROOT, off_segment

from ur5e_ik import Code, Controller, MoveError
from ur5e_ik.cli.recording_file import read_recording
from ur5e_ik.settings import GROUPS, Settings
from ur5e_ik.settings.declaration import declarations_of
from ur5e_ik.status import Activity, Reason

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


def test_the_tour_of_a_setpoint_names_real_functions():
    tour = re.findall(r"^\d\. `(\S+\.py)`, `(\w+)`", (ROOT / "docs" / "contributing.md").read_text(), re.M)
    assert len(tour) == 8
    for path, function in tour:
        assert f"def {function}(" in (ROOT / "ur5e_ik" / path).read_text()


def test_every_reason_and_code_can_be_looked_up():
    rows = re.findall(r"^\|(.*?)\|", (ROOT / "docs" / "troubleshooting.md").read_text(), re.M)
    explained = set(re.findall(r"`(\w+)`", " ".join(rows)))
    assert {reason.value for reason in Reason} | {code.name for code in Code} <= explained
    for code in Code:
        assert f" {code.value} `{code.name}` " in rows


def test_the_messages_that_troubleshooting_quotes_are_in_the_source():
    source = "".join(path.read_text() for path in (ROOT / "ur5e_ik").rglob("*.py"))
    quoted = re.findall(r'"(.*?)"', (ROOT / "docs" / "troubleshooting.md").read_text())
    assert len(quoted) > 20
    assert [words for words in quoted if words not in source] == []


def test_every_state_is_explained_and_drawn():
    for state in Activity:
        assert f"| `{state}` |" in (ROOT / "docs" / "concepts.md").read_text()
        assert f">{state}<" in (ROOT / "docs" / "images" / "states.svg").read_text()


def test_the_readme_lists_every_page():
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in PAGES[0].read_text()] == []


def test_links_lead_somewhere():
    links = [(page, link) for page in PAGES for link in re.findall(r"\]\((?!http)([^)#]+)", page.read_text())]
    assert links
    assert [link for page, link in links if not (page.parent / link).exists()] == []


@pytest.fixture(scope="module")
def shared_peer(tmp_path_factory):
    """A function that gives the peer of one default controller, which starts when a page first needs it."""
    with contextlib.ExitStack() as stack:

        @functools.cache
        def started():
            from peer import Peer

            return stack.enter_context(contextlib.closing(Peer(tmp_path_factory.mktemp("shared")))).start()

        yield started


def marked(page):
    snippets = [snippet for snippet in snippets_of(page) if not snippet.needs]
    marks = []
    if any(snippet.nodes or snippet.is_client for snippet in snippets):
        marks.append(pytest.mark.ros)
    if any(words[0] == "sim" for snippet in snippets for words in snippet.nodes):
        marks.append(pytest.mark.alone)
    return pytest.param(page, marks=marks, id=page.stem)


def the_initials_can_be_read(names):
    """The pen has kept to the strokes of the tutorial's two letters, and has been at both ends of each line."""
    columns = read_recording(Path("initials.csv"))
    path = np.column_stack([columns["x"], columns["y"], columns["z"]])
    trace = path[path[:, 2] < path[0, 2] - 0.018, :2] - path[0, :2]
    strokes = [[(0, 8), (0, 0), (6, 0), (6, 8)], [(9, 0), (9, 8), (15, 8), (15, 4), (9, 4)], [(12, 4), (15, 0)]]  # cm
    lines = [line for stroke in strokes for line in itertools.pairwise(0.01 * np.array(stroke))]
    # A busy computer makes the sender stall now and then, and the tool then overshoots for a moment.
    assert np.median(np.min([off_segment(trace, *line) for line in lines], axis=0)) < 0.001
    for end in itertools.chain(*lines):
        assert np.linalg.norm(trace - end, axis=1).min() < 0.01
    return Path("initials.png").exists()


def the_position_is_out_of_reach_while_pointing_down(names):
    with pytest.raises(MoveError, match="out of reach"):
        Controller().solve_ik(names["arm"].tool_pose[:3, 3])
    return True


# What must hold after a page, beyond the output that it shows. `names` has its variables.
AFTERWARDS = {
    "tutorial.md": the_initials_can_be_read,
    "contact.md": lambda names: abs(names["touch"].contact[2, 3] - 0.48) < 0.0003 and abs(names["force"] - 10) < 3,
    "episodes.md": lambda names: (
        names["arm"].joints == pytest.approx(names["episode"]["commanded.joints"][-1], abs=1e-3)
    ),
    "geometry.md": lambda names: names["arm"].joints[0] == pytest.approx(-1.8),
    "joints.md": the_position_is_out_of_reach_while_pointing_down,
    "library.md": lambda names: names["elbow_down"].shape == (6,),
    "planning.md": lambda names: names["trajectory"].duration > 0,
    "roadmaps.md": lambda names: names["route"].joints[-1] == pytest.approx(names["right"]),
    "teleoperation.md": lambda names: names["arm"].tool_pose[1, 3] > 0.17,
}
EXTRAS = {"geometry.md": "trimesh", "roadmaps.md": "clarabel", "episodes.md": "pyarrow", "learning.md": "gymnasium"}
# Its C and C# need compilers, so test/hopper and test/c_interface run this page.
RUN_ELSEWHERE = ("game-engines.md",)


@pytest.mark.parametrize(
    "page", [marked(page) for page in PAGES if page.name not in RUN_ELSEWHERE and snippets_of(page)]
)
def test_the_page_runs_and_prints_what_it_shows(page, request, shared_peer, tmp_path, monkeypatch):
    if request.node.get_closest_marker("ros"):
        request.getfixturevalue("ros")
    if page.name in EXTRAS:
        pytest.importorskip(EXTRAS[page.name])
    with contextlib.closing(Reader(tmp_path, monkeypatch, shared_peer)) as reader:
        differences = reader.follow(page)
        assert not differences, "\n".join(differences)
        if page.name in AFTERWARDS:
            assert AFTERWARDS[page.name](reader.names)


@pytest.mark.parametrize(
    "text",
    [
        "```python\nprint(1)\n```\n\n```text\n2\n```\n",
        "```sh\nur5e_ik fk 0\n```\n",
        "```sh\nros2 topic list\n```\n",
        "```sh\n# Needs luck.\nros2 topic list\n```\n",
        "```yaml\nmax_tcp_sped: 1\n```\n",
    ],
)
def test_a_wrong_snippet_is_noticed(text, tmp_path, monkeypatch):
    (tmp_path / "page.md").write_text(text)
    with pytest.raises(AssertionError):
        assert not Reader(tmp_path, monkeypatch, shared_peer=None).follow(tmp_path / "page.md")
