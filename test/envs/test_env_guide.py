"""The learning guide's example."""

import re
import runpy
import sys

import pytest
from support import ROOT

pytest.importorskip("gymnasium", reason="the gym extra is not installed")


def test_a_policy_is_learned_from_recorded_demonstrations(monkeypatch, capsys):
    for library in ("mujoco", "pyarrow"):
        pytest.importorskip(library, reason="the sim and episodes extras are needed")
    monkeypatch.setattr(sys, "argv", ["example", "--demonstrations", "12", "--trials", "5"])
    runpy.run_path(ROOT / "examples" / "09_learn_a_pick.py", run_name="__main__")
    # So few demonstrations give about nine picks in ten. The benchmark has the example's own number.
    assert re.fullmatch(r"in Gym: [345] of 5\n", capsys.readouterr().out)
