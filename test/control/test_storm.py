"""Short storms. `make endure` runs them at length."""

import pytest
from storms import ARMS, KINDS, make_storm
from storms.arms import SINGLE_ARMS
from storms.forces import Forces
from storms.mixes import ingredients_for
from storms.programs import Programs
from storms.setpoints import Setpoints
from storms.storm import Storm

from ur5e_ik import Code
from ur5e_ik.motion.steps import STEP_TYPES
from ur5e_ik.scene.obstacles import Obstacle

ONE_OF_EACH_SIZE = ("UR5e", "five joints", "seven joints", "two UR5es")


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("arm", ARMS)
def test_the_promises_hold_with_everything_together_and_the_arm_works_afterwards(arm, seed):
    storm = make_storm(arm, seed)
    assert storm.run(25) > 500
    assert storm.moving_ticks > 200


@pytest.mark.parametrize("kind", KINDS)
def test_they_hold_with_each_kind_of_event_alone(kind):
    """The kinds take turns with the arms."""
    index = list(KINDS).index(kind)
    arms = [arm for arm in ONE_OF_EACH_SIZE if KINDS[kind] in ingredients_for(arm)]
    storm = make_storm(arms[index % len(arms)], index // len(arms), alone=kind)
    assert storm.run(10) > storm.moving_ticks > 0


@pytest.mark.parametrize(("arm", "kind"), [("UR5e", "move_l"), ("five joints", "attach"), ("two UR5es", "move_carry")])
def test_goals_succeed_in_a_storm(arm, kind):
    storm = make_storm(arm, 0, alone=kind)
    storm.run(25)
    assert storm.outcomes[Code.SUCCESS] >= storm.effects[kind] / 3 > 0


@pytest.mark.parametrize("arm", SINGLE_ARMS)
def test_resumed_programs_arrive_in_a_storm(arm):
    storm = Storm(arm, 1, {Programs: Programs.kinds})
    storm.run()
    assert storm.effects["resume"] > 0


@pytest.mark.parametrize("arm", SINGLE_ARMS)
def test_the_tool_yields_in_a_storm_of_forces(arm):
    storm = Storm(arm, 1, {Forces: Forces.kinds, Setpoints: Setpoints.kinds})
    assert storm.run(25) > 500
    assert storm.effects["yielding ticks"] > 50


def test_the_storms_know_every_type_of_step_and_of_obstacle():
    spelt = {kind.replace("_", "") for kind in KINDS}
    assert {name.replace("_", "") for name in STEP_TYPES} <= spelt
    assert {each.kind for each in Obstacle.__subclasses__()} <= set(KINDS)
