"""Trajectory optimisation for a one-legged hopping robot. Nothing of the arm's controller depends on it.

`Hopper.plan` lays out a `Timeline`, chooses footholds on the terrain, makes a first guess, and solves the nonlinear
program of program.py. `Chase` plans piece after piece while they are played. docs/game-engines.md has more.
"""

from ur5e_ik.hopper.chase import Chase
from ur5e_ik.hopper.hop import BodyState, HopperState
from ur5e_ik.hopper.hopper import Hopper
from ur5e_ik.hopper.terrain import HeightMap

__all__ = ["BodyState", "Chase", "HeightMap", "Hopper", "HopperState"]
