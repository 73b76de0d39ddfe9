"""Checks of the names in the parameters: that each is taken once, and that each reference is to something."""

from collections.abc import Collection

from ur5e_ik.errors import choices
from ur5e_ik.scene.attachments import OBJECT_PREFIX
from ur5e_ik.scene.keep_outs import KeepOuts
from ur5e_ik.scene.obstacles import CLOUD_NAME
from ur5e_ik.settings import HELD, OBSTACLES, Settings


def check_names(keep_outs: KeepOuts, settings: Settings, old: Settings) -> None:
    """Raise ConfigError for a name that is taken twice, and for any that was set since `old` and refers to nothing.

    `keep_outs` are those of the `settings`. A name must exist when it is set. It may outlive its obstacle, so that
    removing one is never refused.
    """
    links = set(keep_outs.arm.link_names)
    known = links.copy()
    for family in (*HELD, *OBSTACLES):
        for name in getattr(settings, family):
            if name in known and family != "keep_out_planes":
                raise settings.error(f"{family}.{name}", "a link, a held object or another obstacle has that name")
            known.add(name)

    for name in set(settings.whole_body_planes) - set(old.whole_body_planes):
        _require_name(settings, "whole_body_planes", name, settings.keep_out_planes)
    obstacle_names = {obstacle.name for obstacle in keep_outs.obstacles}
    for name in settings.keep_out_margins.keys() - old.keep_out_margins.keys():
        _require_name(settings, f"keep_out_margins.{name}", name, obstacle_names)
    for name in settings.workpieces.keys() - old.workpieces.keys():
        _require_name(settings, f"workpieces.{name}", name, known - links)
    for name, others in settings.allowed_contacts.items():
        if others != old.allowed_contacts.get(name):
            for each in (name, *others):
                _require_name(settings, f"allowed_contacts.{name}", each, known)


def _require_name(settings: Settings, parameter: str, name: str, valid: Collection[str]) -> None:
    may_yet_come = name == CLOUD_NAME or name.startswith(OBJECT_PREFIX)
    if name not in valid and not may_yet_come:
        raise settings.error(parameter, f"'{name}' is unknown; {choices(name, sorted(valid))}")
