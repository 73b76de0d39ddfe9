"""Where copies of the released launch files import `load_description` from."""

from ur5e_ik.scene.robot_description import load_description

__all__ = ["load_description"]
