"""The parameters `hands` and `hand_offsets`: their checks, and the frames that they add to a description."""

import re

from ur5e_ik.errors import choices
from ur5e_ik.model.mounting import TCP, hand_frame, with_fixed_link
from ur5e_ik.model.multibody import Multibody
from ur5e_ik.model.urdf import Description
from ur5e_ik.settings import Settings

_DEFAULTS = Settings()
_TOPIC_WORD = re.compile(r"(?!.*__)[A-Za-z]\w*", re.ASCII)  # a hand's topics are under its name
_POSE_SIZE = 6


def with_main_hand(settings: Settings, description: Description) -> Settings:
    """With `tip_link` and `tcp_offset` as the main hand has them, and a `base_link` that exists. Raises ConfigError."""
    _check_hands(settings, description)
    if not settings.hands:
        return settings
    hand_at = {link: name for name, link in settings.hands.items()}
    changes: dict[str, object] = {}
    tip_link = settings.tip_link
    if tip_link not in hand_at:
        if tip_link != _DEFAULTS.tip_link:
            raise settings.error("tip_link", f"it must be the link of one of the hands; {choices(tip_link, hand_at)}")
        tip_link = next(link for link in description.links if link in hand_at)
        changes["tip_link"] = tip_link
    if settings.base_link == _DEFAULTS.base_link and not description.has_link(settings.base_link):
        changes["base_link"] = description.root

    main = hand_at[tip_link]
    if main in settings.hand_offsets:
        offset = _offset_of(settings, main)
        if any(settings.tcp_offset) and settings.tcp_offset != offset:
            raise settings.error(f"hand_offsets.{main}", "tcp_offset places the same tool point; set only one of them")
        changes["tcp_offset"] = offset
    return settings.updated(changes, "hands")


def with_hand_frames(description: Description, settings: Settings) -> Description:
    """A description that has `tcp`, with a link for each hand's tool point. The main hand's is at `tcp`."""
    for name, link in settings.hands.items():
        if link == settings.tip_link:
            description = with_fixed_link(description, TCP, hand_frame(name), _DEFAULTS.tcp_offset)
        else:
            description = with_fixed_link(description, link, hand_frame(name), _offset_of(settings, name))
    return description


def check_arms(multibody: Multibody, settings: Settings) -> None:
    """Refuse a hand that cannot move by itself."""
    for name in multibody.hands:
        if not multibody.own_coordinates(name):
            raise settings.error(f"hands.{name}", "no joint moves this hand alone; give the link at the end of its arm")


def _offset_of(settings: Settings, hand: str) -> tuple[float, ...]:
    given = settings.hand_offsets.get(hand, ())
    return given + (0.0,) * (_POSE_SIZE - len(given))


def _check_hands(settings: Settings, description: Description) -> None:
    for name in settings.hand_offsets:
        if name not in settings.hands:
            known = choices(name, settings.hands) if settings.hands else f"give its link by hands.{name}"
            raise settings.error(f"hand_offsets.{name}", f"there is no such hand; {known}")
    for name, link in settings.hands.items():
        problem = None
        if len(settings.hands) == 1:
            problem = "name every hand of the robot; one arm alone needs only tip_link"
        elif not _TOPIC_WORD.fullmatch(name):
            problem = "a hand's name is part of its topics, so it must be letters, digits and single underscores"
        elif not description.has_link(link):
            problem = f"{description.label} has no such link; {choices(link, description.links)}"
        elif description.has_link(hand_frame(name)):
            problem = f"{description.label} has a link '{hand_frame(name)}' of its own; call the hand otherwise"
        elif list(settings.hands.values()).count(link) > 1:
            problem = "another hand has the same link"
        if problem is not None:
            raise settings.error(f"hands.{name}", problem)
