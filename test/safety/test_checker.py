"""The checker of the governor's promises can fail, in each way that it should."""

import numpy as np
import pytest
from promises import check_promises
from support import Bench, H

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
