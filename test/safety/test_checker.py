"""The checker of the governor's promises can fail, in each way that it should."""

import contextlib

import numpy as np
import pytest
from arm_gaps import Attached
from convex_gaps import Solid, Solids, box, capsule, cylinder
from oracle import to_box, to_segments, xyz_rpy
from promises import Tick, check_history, check_promises
from support import Bench, H
from surfaces import distance_to_triangles, least_along, sheet

from ur5e_ik.settings import Settings

PAN = np.array([1.0, 0, 0, 0, 0, 0])
SLOW = np.full(900, 0.001)
FAST = np.r_[np.arange(1, 17) * 0.002, np.full(20, 0.032)]  # 16 mm a tick at the tool
NEEDLE = [0, 0, 0, 0, 0, 0.25, 0.001]
SHEET = [0.3, 0.38, 0.27, 0.3, 0.0, 0.05]  # below the wrist, where only what the tool carries can meet it


def panned(steps):
    return H + np.outer(np.cumsum([0, *steps]), PAN)


@pytest.mark.parametrize(
    ("steps", "values", "fault"),
    [
        ([np.nan], {}, "not finite"),
        (np.r_[0.001, 0.006], {}, "too hard"),
        ([0.003], {}, "too hard"),
        (np.linspace(0, 0.07, 50), {"max_tcp_speed": 9}, "too fast"),
        (np.linspace(0, 0.05, 50), {}, "the tool is too fast"),
        (SLOW, {"max_tcp_speed": 0.03, "tcp_offset": [0, -0.3, 0, 0, 0, 0]}, "the tool is too fast"),
        (np.full(7000, 0.001), {}, "beyond a joint limit"),
        (SLOW, {"keep_out_spheres.s": [0.3, 0.4, 0.5, 0.01]}, "into a keep-out: wrist_._link and s"),
        (SLOW, {"keep_out_boxes.b": [0.3, 0.4, 0.5, 0.01, 0.01, 0.01]}, "into a keep-out: wrist_._link and b"),
        (SLOW, {"keep_out_capsules.c": [0.3, 0.4, 0, 0.3, 0.4, 1, 0]}, "into a keep-out: .* and c"),
        (SLOW, {"keep_out_planes.p": [0, 1, 0, -0.4]}, "into a keep-out: the tool and p"),
        (SLOW, {"keep_out_planes.p": [0, 1, 0, -1.4], "mount": [0, 1, 0, 0, 0, 0]}, "the tool and p"),
        (SLOW, {"keep_out_planes.p": [0, 1, 0, -0.5], "whole_body_planes": ["p"]}, "_link and p"),
        (SLOW, {"keep_out_spheres.s": [0, 1, 0.5, 0.01], "keep_out_margins.s": 0.7}, "_link and s"),
        (SLOW, {"keep_out_boxes.b": SHEET, "held_objects.pen": NEEDLE}, "pen and b"),
        (SLOW, {"keep_out_boxes.b": SHEET, "held_boxes.lid": [0, 0, 0.2, 0.01, 0.01, 0.1]}, "lid and b"),
        (SLOW, {"keep_out_boxes.b": SHEET, "tcp_offset": [0, 0, 0.25, 0, 0, 0]}, "tcp and b"),
        (FAST, {"keep_out_boxes.b": SHEET, "link_capsules.tcp": NEEDLE, "keep_out_margin": 0}, "two ticks: tcp and b"),
        (
            FAST,
            {"link_capsules": {"tool0": NEEDLE, "base_link": [0.1, 0.38, 0.3, 0.6, 0.38, 0.3, 0.001]}},
            "two ticks: base_link and tool0",
        ),
    ],
)
def test_each_kind_of_breach_is_caught(steps, values, fault):
    with pytest.raises(AssertionError, match=fault):
        check_promises(Settings().updated(values, "the test"), panned(steps))


def test_an_allowed_contact_is_no_breach():
    values = {"keep_out_boxes.b": SHEET, "held_objects.pen": NEEDLE}
    check_promises(Settings().updated({**values, "allowed_contacts.pen": ["b"]}, "the test"), panned(SLOW))
    with pytest.raises(AssertionError):
        check_promises(Settings().updated({**values, "allowed_contacts.pen": ["floor"]}, "the test"), panned(SLOW))


@pytest.mark.parametrize("is_live", [False, True])
def test_the_bench_fails_a_run_into_a_box(is_live):
    box = {"keep_out_boxes": {"b": [0.2, 0.55, 0.5, 0.3, 0.3, 0.3]}}
    b = Bench(**({} if is_live else box))
    if is_live:
        b.tick()
        b.set(**box)
    b.commands += list(panned(SLOW))
    with pytest.raises(AssertionError, match="into a keep-out"):
        b.check()


@pytest.mark.parametrize(
    ("objects", "fault"),
    [
        ([cylinder("post", [0.3, 0.4, 0.5, 0, 0, 0, 0.01, 0.2])], "_link and post"),
        ([Solid("mesh", sheet((0.2, 0.4, 0.4), (0.2, 0, 0), (0, 0, 0.2)))], "_link and mesh"),
        ([Solid("cloud", np.array([[[2, 2, 2]], [[0.3, 0.4, 0.5]]]), 0.01)], "_link and cloud"),
        ([box("b", SHEET), Attached("wrist_3_link", capsule("pen", NEEDLE))], "pen and b"),
    ],
)
def test_a_breach_of_what_no_parameter_describes_is_caught(objects, fault):
    settings = Settings()
    objects = tuple(objects)
    with pytest.raises(AssertionError, match=fault):
        check_history([Tick(settings, q, None, objects) for q in panned(SLOW)])


@pytest.mark.parametrize(("braking", "is_excused"), [(0.0019, True), (0.0006, False)])
def test_an_obstacle_within_the_stop_excuses_only_hard_braking(braking, is_excused):
    """The acceleration limit is 0.002 rad a tick, each tick."""
    rows = panned([*FAST[:20], *np.arange(0.032 - braking, 0, -braking), 0])
    calm = Settings()
    blocked = calm.updated({"keep_out_planes.p": [0, 1, 0, -0.39]}, "the test")
    ticks = [Tick(calm if tick <= 20 else blocked, q, None) for tick, q in enumerate(rows)]
    with contextlib.nullcontext() if is_excused else pytest.raises(AssertionError, match="the tool and p"):
        check_history(ticks)


def test_its_distances_match_those_of_other_methods():
    rng = np.random.default_rng(0)
    poses = np.array([xyz_rpy([*rng.normal(0, 0.3, 3), *rng.normal(size=3)]) for _ in range(40)])
    frames = np.array([np.broadcast_to(np.eye(4), poses.shape), poses])
    rod = capsule("rod", [0, 0, -0.1, 0, 0.05, 0.2, 0])._replace(body=1)
    ends = rod.corners[0] @ poses[:, :3, :3].transpose(0, 2, 1) + poses[:, None, :3, 3]
    block = [0.1, 0, 0, 0.3, 0.2, 0, 0.3, 0.2, 0.1]
    triangles = rng.normal(0, 0.1, (5, 3, 3))

    def to_post(points):
        beyond = np.column_stack([np.hypot(*points.T[:2]) - 0.1, abs(points[:, 2]) - 0.2])
        return np.linalg.norm(np.maximum(beyond, 0), axis=1)

    cases = [
        (box("", block), np.maximum(to_box(ends, block), 0)),
        (capsule("", [0, 0, 0, 0.3, 0, 0, 0]), to_segments(ends, np.array([[0, 0, 0], [0.3, 0, 0]]))),
        (cylinder("", [0, 0, 0, 0, 0, 0, 0.1, 0.4]), [least_along(to_post, *each) for each in ends]),
        (Solid("", triangles), [least_along(lambda p: distance_to_triangles(p, triangles), *each) for each in ends]),
    ]
    for solid, expected in cases:
        assert Solids([solid, rod]).distances(frames, [(0, 1)], [10.0])[0] == pytest.approx(expected, abs=1e-6)
        near = Solids([solid, rod]).distances(frames, [(0, 1)], [0.1])[0]
        assert near == pytest.approx(np.minimum(expected, 0.1), abs=1e-6)
