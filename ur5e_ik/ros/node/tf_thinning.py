"""Thins out serialised TF messages, frame by frame, before anyone pays for decoding them."""

import struct
from typing import NamedTuple

from ur5e_ik.ros.cdr import HEADER_SIZE, LITTLE_ENDIAN_HEADER

# The fields of a TFMessage. Each is aligned to the size of its numbers, counting from the end of the header.
_LENGTH = struct.Struct("<I")  # of a sequence or a string
_STAMP = struct.Struct("<iI")  # seconds and nanoseconds
_DOUBLE_BYTES = 8
_TRANSFORM_BYTES = 7 * _DOUBLE_BYTES  # x y z, and a quaternion

# tf2 interpolates between what is kept, which at 5 m/s^2 is off by 0.25 mm.
_SLOT_NANOSECONDS = 20_000_000


class _Outline(NamedTuple):
    """What the thinning needs to know of a message. Each field has one entry for each transform."""

    child_frames: tuple[bytes, ...]
    slots: tuple[int, ...]  # the stamp, in whole slots of time


class _Held(NamedTuple):
    message: bytes
    slots: tuple[int, ...]


class Thinner:
    """A decimator: of the messages about the same frames whose stamps share a slot of time, only the last gets through.

    So a rare frame loses nothing, however frequent the others are.
    """

    def __init__(self) -> None:
        self._held: dict[tuple[bytes, ...], _Held] = {}  # the newest message about each set of child frames

    def add(self, message: bytes) -> bytes | None:
        """Hold a serialised TFMessage. Returns one that is thereby known to get through, if there is one."""
        outline = _outline_of(message)
        if outline is None:
            return message
        earlier = self._held.get(outline.child_frames)
        self._held[outline.child_frames] = _Held(message, outline.slots)
        if earlier is None or earlier.slots == outline.slots:
            return None
        return earlier.message

    def flush(self) -> list[bytes]:
        """Let go of what is held, which is the newest there is of those frames."""
        messages = [held.message for held in self._held.values()]
        self._held.clear()
        return messages


def _outline_of(message: bytes) -> _Outline | None:
    """Read only the stamps and child frames. None for another encoding, which is then not thinned."""
    if not message.startswith(LITTLE_ENDIAN_HEADER):
        return None
    body = message[HEADER_SIZE:]
    child_frames = []
    slots = []
    try:
        (transform_count,) = _LENGTH.unpack_from(body)
        offset = _LENGTH.size
        for _ in range(transform_count):
            seconds, nanoseconds = _STAMP.unpack_from(body, offset)
            slots.append((seconds * 10**9 + nanoseconds) // _SLOT_NANOSECONDS)
            _parent_frame, offset = _string_at(body, offset + _STAMP.size)
            child_frame, offset = _string_at(body, offset)
            child_frames.append(child_frame)
            padding = -offset % _DOUBLE_BYTES
            offset += padding + _TRANSFORM_BYTES
    except struct.error:
        return None
    return _Outline(tuple(child_frames), tuple(slots))


def _string_at(body: bytes, offset: int) -> tuple[bytes, int]:
    """The string at the next aligned offset, and the offset after it."""
    padding = -offset % _LENGTH.size
    (length,) = _LENGTH.unpack_from(body, offset + padding)
    start = offset + padding + _LENGTH.size
    end = start + length
    return body[start:end], end
