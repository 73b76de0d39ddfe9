"""What is too large is refused at once, and what is just within works."""

import numpy as np
import pytest
from support import H, shifted

from ur5e_ik import ConfigError, InputError
from ur5e_ik.errors import Code
from ur5e_ik.motion.moves import MoveJ, MoveL


def test_sequences_and_durations(bench):
    b = bench()
    there = shifted(b.tool, (0.05, 0, 0))
    for moves, words in [
        ([MoveJ(H)] * 1001, "from 1 to 1000"),
        ([MoveL(there, speed=1e-9)], "the longest is 900 s"),
        ([MoveL(there, acceleration=1e-12)], "the longest is 900 s"),
        ([MoveJ(H + 0.1, speed=1e-300)], "the longest is 900 s"),
        ([MoveJ(H, duration=901)], "from 0 to 900"),
        ([MoveJ(H, duration=600)] * 999, "the longest is 900 s"),
    ]:
        code, message = b.move(*moves, dry_run=True)
        assert (code, words in message) == (Code.INVALID_GOAL, True), message
    assert b.move(*[MoveJ(H + 0.01), MoveJ(H)] * 500, dry_run=True)[0] == Code.SUCCESS
    assert "in 900.00 s" in b.move(MoveL(there, duration=900), dry_run=True)[1]


def test_chunks(bench):
    b = bench()
    b.follower.set_chunk(np.arange(10_000) * 0.01, [b.tool] * 10_000)
    with pytest.raises(InputError, match="from 1 to 10000"):
        b.follower.set_chunk(np.arange(10_001) * 0.01, [b.tool] * 10_001)
    with pytest.raises(InputError, match="within 3600 s"):
        b.follower.set_joint_trajectory(np.array([3601.0]), [H])


def test_obstacles(bench):
    b = bench(keep_out_spheres={f"s{k}": [k, 2, 0, 0.1] for k in range(1000)})
    assert b.move(MoveJ(H + 0.1))[0] == Code.SUCCESS
    with pytest.raises(ConfigError, match="more than 1000"):
        b.set(keep_out_spheres={"one more": [0, 3, 0, 0.1]})
    with pytest.raises(ConfigError, match="up to 31 capsules"):
        b.set(held_objects={"brush": [[0, 0, 0, 0, 0, 0.1, 0.01]] * 32})
