import pytest
from storm import ARMS, Storm


@pytest.mark.parametrize("seed", range(9))
@pytest.mark.parametrize("arm", ARMS)
def test_the_promises_hold_in_a_storm_and_the_arm_works_afterwards(arm, seed):
    assert Storm(arm, seed).run() > 500
