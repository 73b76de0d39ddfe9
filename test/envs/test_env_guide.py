"""The learning guide's code, and its example."""

import functools
import re
import runpy
import sys

import pytest
from support import ROOT, blocks

import ur5e_ik

gymnasium = pytest.importorskip("gymnasium", reason="the gym extra is not installed")

OFFLINE, LIVE = blocks(ROOT / "docs" / "learning.md", "python")


def test_the_first_lines(capsys):
    exec(OFFLINE, {})
    assert "is held back by the keep-out plane 'wall'" in capsys.readouterr().out


def test_the_lines_for_the_live_arm(peer, monkeypatch):
    peer.run("controller")
    monkeypatch.setattr(ur5e_ik, "connect", functools.partial(ur5e_ik.connect, peer.namespace, timeout=20))
    names = {"gymnasium": gymnasium, "ur5e_ik": ur5e_ik}
    exec(LIVE, names)
    assert names["info"]["is_success"]


def test_a_policy_is_learned_from_recorded_demonstrations(monkeypatch, capsys):
    for library in ("mujoco", "pyarrow"):
        pytest.importorskip(library, reason="the sim and episodes extras are needed")
    monkeypatch.setattr(sys, "argv", ["example", "--demonstrations", "12", "--trials", "5"])
    runpy.run_path(ROOT / "examples" / "09_learn_a_pick.py", run_name="__main__")
    # So few demonstrations give about nine picks in ten. The benchmark has the example's own number.
    assert re.fullmatch(r"in Gym: [345] of 5\n", capsys.readouterr().out)
