"""Figures of what reached the hardware: a row of joint commands for each 2 ms cycle."""

import numpy as np
from scipy.signal import lfilter

CYCLE = 0.002
SERVO_SECONDS = 0.02  # the first-order part of a UR's lag; the rest is a plain delay, which smooths nothing


def largest_step(commands):
    return abs(np.diff(commands, axis=0)).max()


def largest_step_back(commands, direction):
    """Against a direction in joint space."""
    return max(-(np.diff(commands, axis=0) @ (direction / abs(direction).max())).min(), 0.0)


def after_servo(commands):
    gain = CYCLE / (SERVO_SECONDS + CYCLE)
    return commands[0] + lfilter([gain], [1, gain - 1], commands - commands[0], axis=0)


def ripple(positions):
    """The rms deviation of the speed from its mean, over that mean, from one cycle to the next."""
    speeds = np.linalg.norm(np.diff(positions, axis=0), axis=1)
    return speeds.std() / speeds.mean()
