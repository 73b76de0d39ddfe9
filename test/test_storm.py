import numpy as np
import pytest
from promises import check_history
from storm import ARMS, Storm
from support import H

from ur5e_ik.settings import Settings


@pytest.mark.parametrize("seed", range(9))
@pytest.mark.parametrize("arm", ARMS)
def test_the_promises_hold_in_a_storm_and_the_arm_works_afterwards(arm, seed):
    assert Storm(arm, seed).run() > 500


@pytest.mark.parametrize(
    ("steps", "values", "fault"),
    [
        ([np.nan], {}, "not finite"),
        (np.r_[0.001, 0.006], {}, "too hard"),
        (np.linspace(0, 0.07, 50), {"max_tcp_speed": 9}, "too fast"),
        (np.linspace(0, 0.05, 50), {}, "the tool is too fast"),
        (np.full(7000, 0.001), {}, "beyond a joint limit"),
        (np.full(900, 0.001), {"keep_out_spheres.s": [0.3, 0.4, 0.5, 0.01]}, "into a keep-out"),
        (np.full(900, 0.001), {"keep_out_boxes.b": [0.3, 0.4, 0.5, 0.01, 0.01, 0.01]}, "into a keep-out"),
        (np.full(900, 0.001), {"keep_out_planes.p": [0, 1, 0, -0.4]}, "into a keep-out"),
    ],
)
def test_the_checker_catches_each_kind_of_breach(steps, values, fault):
    settings = Settings().updated(values, "the test")
    with pytest.raises(AssertionError, match=fault):
        check_history([(settings, H + np.array([pan, 0, 0, 0, 0, 0]), None) for pan in np.cumsum([0, *steps])])
