"""Moved to `planning.roadmap_checks`."""

from ur5e_ik.planning.roadmap_checks import roadmap_warnings

__all__ = ["roadmap_warnings"]
