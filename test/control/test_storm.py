import pytest
from cell_storm import CellStorm
from force_storm import ForceStorm
from storm import ARMS, Storm


@pytest.mark.parametrize("seed", range(9))
@pytest.mark.parametrize("arm", ARMS)
def test_the_promises_hold_in_a_storm_and_the_arm_works_afterwards(arm, seed):
    assert Storm(arm, seed).run() > 500


@pytest.mark.parametrize("arm", ARMS)
def test_they_hold_with_tools_workpieces_pauses_and_resumes_too(arm):
    storms = [CellStorm(arm, seed) for seed in range(2)]
    assert all(storm.run() > 500 for storm in storms)
    assert sum(storm.resumed for storm in storms) > 0


@pytest.mark.parametrize("arm", ARMS)
def test_they_hold_under_forces_and_a_hostile_sensor_too(arm):
    storm = ForceStorm(arm, 1)
    assert storm.run(25) > 500
    assert storm.yielded > 50


def test_a_rod_that_appears_within_the_moving_forearm_has_the_arm_brake_hard():
    """In this storm the gentle stop is the shallowest, by 0.06 mm."""
    assert Storm("UR5e", 103).run() > 750
