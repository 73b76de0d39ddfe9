import numpy as np
import pytest

from ur5e_ik import ConfigError
from ur5e_ik.c_interface.arm_service import ArmService


def test_a_configuration_among_the_parameters_is_refused_with_advice():
    with pytest.raises(ConfigError, match="load_arm's argument config"):
        ArmService().load_arm(np.empty(0), "", "config: lab")
