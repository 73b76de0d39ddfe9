"""What is fixed to the arm's links, and what may touch, where no parameter says so."""

from typing import NamedTuple

Rows = tuple[tuple[float, ...], ...]

# Parameters call an object of a planning scene by its id after this, so that no id is ever taken for a link's name.
OBJECT_PREFIX = "object/"


class AttachedBody(NamedTuple):
    """Capsules and boxes that move with a link. They are in its frame, as `capsule_body` takes them."""

    name: str  # what parameters call it; several bodies may share one
    label: str  # what messages call it
    link: str
    capsules: Rows
    boxes: Rows


class Attachments(NamedTuple):
    """The attached bodies, and more pairs of names that may touch, as in `allowed_contacts`."""

    bodies: tuple[AttachedBody, ...] = ()
    contacts: frozenset[tuple[str, str]] = frozenset()
