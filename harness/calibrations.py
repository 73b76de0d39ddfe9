"""A calibration file like those that UR arms come with."""

import numpy as np
import yaml

from ur5e_ik.model.ur_calibration import SEGMENTS


def calibration(tmp_path, **changes):
    nominal = [(0, 0, 0.1625, 0), (0, 0, 0, 1), (-0.425, 0, 0, 0), (-0.3922, 0, 0.1333, 0), (0, -0.0997, 0, 1)]
    rng, content = np.random.default_rng(1), {"hash": "calib_1"}
    for name, (x, y, z, quarters) in zip(SEGMENTS, [*nominal, (0, 0.0996, 0, -1)], strict=True):
        values = np.array([x, y, z, quarters * np.pi / 2, 0, 0]) + rng.normal(0, [3e-4] * 3 + [2e-3] * 3)
        content[name] = dict(zip(("x", "y", "z", "roll", "pitch", "yaw"), values.tolist(), strict=True))
        content[name].update(changes.get(name, {}))
    path = tmp_path / "calibration.yaml"
    path.write_text(yaml.safe_dump({"kinematics": content}))
    return path
