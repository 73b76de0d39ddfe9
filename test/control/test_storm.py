import pytest
from storm import ARMS, Storm


@pytest.mark.parametrize("seed", range(9))
@pytest.mark.parametrize("arm", ARMS)
def test_the_promises_hold_in_a_storm_and_the_arm_works_afterwards(arm, seed):
    assert Storm(arm, seed).run() > 500


def test_a_rod_that_appears_within_the_moving_forearm_has_the_arm_brake_hard():
    """In this storm the gentle stop is the shallowest, by 0.06 mm."""
    assert Storm("UR5e", 103).run() > 750
