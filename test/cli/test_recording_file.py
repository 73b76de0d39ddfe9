"""Reading and drawing recordings, as we write them and as spreadsheets save them."""

import csv
import io
import tracemalloc

import numpy as np
import pytest

from ur5e_ik import InputError
from ur5e_ik.cli import recording_file
from ur5e_ik.cli.plots import draw, draw_flat
from ur5e_ik.cli.recording_file import as_text_cell, read_recording

HEADER = "time,x,y,z,Elbow/velocity,position_error,orientation_error,state\n"
ROWS = "0.5,1,2,3,-4,5,6,idle\n1.5,7,8,9,,10,11,idle\n"
COLUMNS = {
    "time": [0.5, 1.5],
    "x": [1, 7],
    "y": [2, 8],
    "z": [3, 9],
    "Elbow/velocity": [-4, np.nan],
    "position_error": [5, 10],
    "orientation_error": [6, 11],
}
SEMICOLONS = (HEADER + ROWS).replace(",", ";").replace(".", ",")
SAVED_AS = {
    "title": ('"Run 5; time, x, y\n\n' + HEADER + ROWS).encode(),
    "sep line": ("\ufeffsep=;\r\n" + SEMICOLONS).encode(),
    "capitals": (HEADER.upper().replace("ELBOW", "Elbow") + ROWS).encode(),
    "words": (HEADER.replace("position_error", " Position Error") + ROWS).encode(),
    "a column of the user's": (HEADER.replace("state", "X") + ROWS).encode(),
    "units": (HEADER + "s,m,m,m,rad/s,m,rad,\n" + ROWS).encode(),
    "empty rows": (",,,\n" + HEADER + ROWS.replace("\n", "\n  \n,,\n")).encode(),
    "two runs joined": (HEADER + ROWS.replace("\n", "\n" + HEADER, 1)).encode(),
    "cut short": (HEADER + ROWS + "2.5,1\n\n").encode(),
    "unicode text": (HEADER + ROWS).replace(",", "\t").replace("-", "\N{MINUS SIGN}").encode("utf-16"),
    "windows-1252": ("Größe\r" + HEADER + ROWS).replace("\n", "\r").encode("cp1252"),
}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "run.csv"


@pytest.mark.parametrize("variant", SAVED_AS)
def test_how_a_recording_was_saved_changes_nothing(path, variant):
    path.write_bytes(SAVED_AS[variant])
    np.testing.assert_equal(read_recording(path), COLUMNS)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("7", "nan", "line 4: row 2, x: 'nan'"),
        ("-4", "inf", "line 3: row 1, Elbow/velocity: 'inf'"),
        (",3,-4,5,6,idle", "", "line 3: row 1, z: ''"),
        (",y,", ",v,", "has no column y"),
    ],
)
def test_a_fault_is_named(path, old, new, message):
    path.write_text("Title\n" + (HEADER + ROWS).replace(old, new))
    with pytest.raises(InputError, match=message):
        read_recording(path)


def test_the_limit_on_size(path, monkeypatch):
    with path.open("wb") as file:
        file.truncate(2**30 + 1)
    with pytest.raises(InputError, match="larger than 1024 MiB"):
        read_recording(path)
    monkeypatch.setattr(recording_file, "MAX_RECORDING", path.write_text(HEADER + ROWS))
    np.testing.assert_equal(read_recording(path), COLUMNS)


def test_memory_stays_near_the_size_of_the_columns(path):
    path.write_text(HEADER + ROWS.replace("idle", "i" * 200) * 10_000)
    tracemalloc.start()
    columns = read_recording(path)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 2 * sum(values.nbytes for values in columns.values())


def test_a_long_recording_is_drawn_from_few_points_and_keeps_its_spikes():
    columns = {name: np.zeros(50_000) for name in COLUMNS}
    columns["time"] = np.arange(50_000.0)
    columns["Elbow/velocity"][[12_344, 12_345, 40_001]] = (np.nan, 3.0, -2.0)
    (line,) = draw(columns).axes[2].lines
    points = line.get_xydata().tolist()
    assert len(points) < 5000
    assert [12_345, 3.0] in points
    assert [40_001, -2.0] in points


def test_names_stay_text_in_the_header_and_the_legend(path):
    names = ["=1+1", "+a", "-a", "@a", "\ta", "\ra", " =a", "'=a", "'a", "_a", r"$\bad{$", r"\$a$", "\x1b[2Ja\x9b"]
    cells = [as_text_cell(f"{name}/velocity") for name in names]
    assert not any(cell.lstrip(" ").startswith(tuple("=+-@\t\r")) for cell in cells)
    assert cells[-1].isprintable()
    with path.open("w", newline="", encoding="utf-8") as file:
        header = ["time", "x", "y", "z", "position_error", "orientation_error", *cells]
        csv.writer(file).writerows([header, [0] * len(header), [1] * len(header)])
    figure = draw(read_recording(path))
    shown = [text.get_text() for text in figure.axes[2].get_legend().get_texts()]
    assert shown == [*names[:4], r"\ta", r"\ra", *names[6:-1], r"\x1b[2Ja\x9b"]
    picture = io.StringIO()
    figure.savefig(picture, format="svg")
    assert "\x1b" not in picture.getvalue()


def test_the_flat_view_is_to_scale_and_bold_only_where_the_tool_is_lowest():
    path = {"x": [0, 0, 1, 1, 2, 2], "y": [0, 0, 1, 1, 0, 3], "z": [0.4, 0.3, 0.301, 0.32, 0.32, 0.3]}
    [axes] = draw_flat({name: np.array(values, float) for name, values in path.items()}).axes
    whole, bold = axes.lines
    assert axes.get_aspect() == 1
    np.testing.assert_array_equal(whole.get_ydata(), path["y"])
    np.testing.assert_array_equal(bold.get_ydata(), [np.nan, 0, 1, np.nan, np.nan, 3])
