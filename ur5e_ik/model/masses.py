"""The masses of a robot's bodies, from the <inertial> elements of its URDF."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from ur5e_ik.errors import ModelError
from ur5e_ik.model.multibody import Attachment, Multibody
from ur5e_ik.model.side_joints import link_frames
from ur5e_ik.model.urdf import number, origin_of


class PointMass(NamedTuple):
    """A mass that is fixed to a body."""

    mass: float  # kg
    body: int  # an index in `Multibody.bodies`
    centre: np.ndarray  # in the body's frame, in m


class BodyMasses(NamedTuple):
    """An entry for each of `Multibody.bodies`."""

    masses: np.ndarray  # kg
    centres: np.ndarray  # bodies x 3: the centre of mass in the body's frame, in m


def point_mass(mass: float, frame: Attachment, centre: np.ndarray) -> PointMass:
    """So many kg, with their centre given in a link's frame."""
    return PointMass(mass, frame.body, frame.offset[:3, :3] @ centre + frame.offset[:3, 3])


def link_masses(multibody: Multibody) -> list[PointMass]:
    """Those of the links that have an <inertial>. Raises ModelError for one that is not valid.

    A link on a joint that is not the robot's own, such as a finger, counts with that joint at zero.
    """
    description = multibody.description
    frames = link_frames(multibody)
    masses = []
    for link in description.element.findall("link"):
        name = link.attrib["name"].strip()
        inertial = link.find("inertial")
        if inertial is None or name not in frames:
            continue
        try:
            mass = number(inertial.find("mass"), "value", 0.0)
            centre = origin_of(inertial)[:3, 3]
        except ModelError as error:
            raise ModelError(f"{description.label}: link '{name}': {error}") from None
        if mass < 0.0:
            raise ModelError(f"{description.label}: link '{name}' has a mass of {mass:g} kg; it must be at least 0")
        masses.append(point_mass(mass, frames[name], centre))
    return masses


def body_masses(multibody: Multibody, point_masses: Iterable[PointMass]) -> BodyMasses:
    """The sum of these on each body."""
    masses = np.zeros(len(multibody.bodies))
    moments = np.zeros((len(multibody.bodies), 3))
    for mass, body, centre in point_masses:
        masses[body] += mass
        moments[body] += mass * centre
    return BodyMasses(masses, moments / np.where(masses > 0.0, masses, 1.0)[:, None])
