"""Reading a path's CSV file."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from support import ROOT

from ur5e_ik import InputError
from ur5e_ik.motion.path_files import read_path

POSITIONS = np.array([[0.4, -0.1, 0.25], [0.5, 0.0, 0.25]])


@pytest.fixture
def read(tmp_path):
    def read_text(text, encoding="utf-8"):
        (tmp_path / "p.csv").write_bytes(text.encode(encoding))
        return read_path(tmp_path / "p.csv")

    return read_text


@pytest.mark.parametrize(
    "text",
    [
        "0.4,-0.1,0.25\n0.5,0,0.25",
        "0.4, -0.1, 0.25,\r\r0.5, 0, 0.25,\r",
        "0,4;-0,1;0,25\r\n0,5;0;0,25\r\n;;\r\n",
        "Curve 1\n  4e-1  -0.1 0.25\n# the end\n0.5\t0 .25\n",
        "# x y z\n0.4 -0.1 0.25\n0.5 0 0.25",
        "# x_mm,y_mm,z_mm\n400,-100,250\n500,0,250",
        "x [mm] y [mm] z [mm]\n400 -100 250\n500 0 250",
        "The rim as x y z\nsep=;\nPoint;Z [mm];X (cm);Position Y in m\nP1;250;40;\N{MINUS SIGN}0,1\nP2;250;50;0",
        'x,y,z,note\nmm,mm,mm\n400,-100,"250,0","a, b"\nx,y,z,note\n500,0,250',
        "x\tx_error\ty\tz\n0.4\t9\t-0.1\t0.25\n0.5\t9\t0\t0.25",
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_positions_as_people_save_them(read, text, encoding):
    assert read(text, encoding) == pytest.approx(POSITIONS)


@pytest.mark.parametrize(
    "text",
    [
        "x_mm,y_mm,z_mm\n0,0,0\n1.200,0,0",
        "x_mm;y_mm;z_mm\n0;0;0\n1,200;0;0",
        "x_mm\ty_mm\tz_mm\n0,0\t0\t0\n1,200\t0\t0",
    ],
)
def test_three_decimals_are_no_thousands_where_the_file_shows_its_decimal_mark(read, text):
    assert read(text)[1, 0] == pytest.approx(0.0012)


def test_each_form_of_orientation(read):
    turn = Rotation.from_rotvec([2.0, -1.0, 0.5])
    for header, numbers in [
        ("", turn.as_quat()),
        ("x,y,z,qw,qx,qy,qz", np.roll(turn.as_quat(), 1)),
        ("x,y,z,roll,pitch,yaw", turn.as_euler("xyz")),
        ("x,y,z,Roll (deg),pitch_degrees,yaw [°]", turn.as_euler("xyz", degrees=True)),
        ("x,y,z,rx,ry,rz", turn.as_rotvec()),
    ]:
        poses = read("\n".join([header, *(",".join(map(str, [*row, *numbers])) for row in POSITIONS)]), "cp1252")
        assert poses[:, :3, 3] == pytest.approx(POSITIONS)
        assert poses[1, :3, :3] == pytest.approx(turn.as_matrix())


def test_a_recording_is_a_path():
    recording = next((ROOT / "test" / "released").glob("*/recording.csv"))
    assert read_path(recording)[:, :3, 3] == pytest.approx(
        np.loadtxt(recording, delimiter=",", skiprows=1, usecols=(1, 2, 3))
    )


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "neither a header"),
        ("title\n" * 100 + "0,0,0\n0,0,1", "in its first 100 lines"),
        ("x,y,z\n0,0,0", "under two poses"),
        ("0,0,0\n" * 10_001, "over 10000 poses"),
        ("0,0,0\n400,0,0", "line 2: x is 400, which looks like millimetres"),
        ("x,y,z,roll,pitch,yaw\n0,0,0,180,0,0\n0,0,0,0,0,0", "line 2: roll is 180, which looks like degrees"),
        ("0,0,0,3,0,0\n0,0,1,3,0,0", "line 1: 6 numbers in a row need a header"),
        ("x,y,z\n0,0,0\n\n0,nan,0", "line 4: y: 'nan' is not"),
        ("x,y,z\n0,0,0\n#REF!,0,0\n0,0,1", "line 3: x: '#REF!' is not"),
        ("x,y,z\n0,0,0\n0,0", "line 3: z: it is missing"),
        ("0,O,0\n0,0,1\n0,0,2", "line 1: '0,O,0' is not a row of 3 numbers"),
        ("x,y,z\n0,4,0,1,0,2\n0,5,0,1,0,2", "line 2: .* decimal"),
        ('x_mm,y_mm,z_mm\n950,0,0\n"1,200",0,0', "line 3: x: the ',' in 1,200 may mark thousands"),
        ("x_mm;y_mm;z_mm\n950;0,5;0\n0;-1.200;0", "line 3: y: the '.' in -1.200 may mark thousands"),
        ("x_mm\ty_mm\tz_mm\n950\t0\t0\n1.200\t0\t0", "may mark thousands"),
        ("east,north,up\n0,0,0\n0,0,1", "line 1: the header must name"),
        ("x_ft,y_ft,z_ft\n0,0,0\n0,0,1", "the unit 'ft'"),
        ("x_mm,y,z\n0,0,0\n0,0,1", "so y needs one too"),
        ("x,y,z,qx,qy,qz\n", "one column qw"),
        ("x,y,z,x\n", "one column x, and has 2"),
        ("x,y,z,rx,ry,rz,roll,pitch,yaw\n", "keep one"),
        ("X,Y,Z,A,B,C\n", "the convention of a b c is unknown"),
        ("0,0,0,0,0,0,1\n0,0,0,0,0,0,0", "line 2: qx qy qz qw has the length 0"),
    ],
    ids=lambda value: value[:30],
)
def test_bad_files_are_refused_with_their_line(read, text, words):
    with pytest.raises(InputError, match=rf"p\.csv: .*{words}"):
        read(text)
