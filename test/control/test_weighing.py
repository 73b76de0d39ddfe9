import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from ur5e_ik.control.contact.weighing import Reading, fit_excess
from ur5e_ik.errors import InputError
from ur5e_ik.numerics.poses import from_xyz_rpy
from ur5e_ik.scene.tools import Payload

X_FT = from_xyz_rpy(0.02, 0.0, 0.15, 0.3, -0.2, 1.0)
TRUE = Payload(1.3, (0.01, -0.03, 0.07))
BIAS = np.array([5, -3, 20, 0.2, 0.1, -0.4])


def readings(turns, known):
    """Along the tool's axes and about its point, for these rotations of the flange."""
    made = []
    for R_WF in turns.as_matrix():
        R_WT = R_WF @ X_FT[:3, :3]
        force = np.zeros(3)
        torque = np.zeros(3)
        for sign, (mass, centre) in ((1, TRUE), (-1, known)):
            force += (0, 0, -9.81 * sign * mass)
            torque += np.cross(R_WF @ (centre - X_FT[:3, 3]), (0, 0, -9.81 * sign * mass))
        made.append(Reading(R_WT.T @ (0, 0, -9.81), np.concatenate([R_WT.T @ force, R_WT.T @ torque]) + BIAS))
    return made


@pytest.mark.parametrize("known", [Payload(0.0, (0, 0, 0)), Payload(2.0, (0, 0.05, 0.1)), TRUE])
def test_the_payload_is_found_whatever_is_taken_off_already(known):
    found = fit_excess(readings(Rotation.random(5, 0), known)).added_to(known, X_FT)
    assert [found.mass, *found.centre] == pytest.approx([TRUE.mass, *TRUE.centre])


def test_readings_that_cannot_tell_are_refused():
    nothing = Payload(0.0, (0, 0, 0))
    with pytest.raises(InputError, match="not tilted far enough"):
        fit_excess(readings(Rotation.from_rotvec([[0, 0, turn] for turn in range(5)]), nothing))
    touched = readings(Rotation.random(5, 0), nothing)
    touched[2].wrench[0] += 20
    with pytest.raises(InputError, match="touched something"):
        fit_excess(touched)
    with pytest.raises(InputError, match="set on the pendant"):
        fit_excess(readings(Rotation.random(5, 0), Payload(2.0, (0, 0, 0)))).added_to(nothing, X_FT)
