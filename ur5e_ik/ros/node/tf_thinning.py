"""Thins out serialized TF messages, frame by frame, before anyone pays for decoding them."""

import struct

# In little-endian CDR, which is how ROS serializes, an offset is aligned from the end of these four bytes.
_CDR_HEADER = b"\x00\x01\x00\x00"
_LENGTH = struct.Struct("<I")
_STAMP = struct.Struct("<iI")
_POSE_BYTES = 7 * 8

# tf2 interpolates between what is kept, which at 5 m/s^2 is off by 0.25 mm.
_SLOT_NANOSECONDS = 20_000_000

_Frames = tuple[bytes, ...]
_Slots = tuple[int, ...]


class Thinner:
    """Of the messages about the same frames whose stamps share a slot of time, only the last gets through.

    So a rare frame loses nothing, however frequent the others are.
    """

    def __init__(self) -> None:
        self._held: dict[_Frames, tuple[_Slots, bytes]] = {}

    def add(self, message: bytes) -> bytes | None:
        """Hold a serialized TFMessage. Returns one that is now known to get through, if there is one."""
        if (outline := _outline(message)) is None:
            return message
        frames, slots = outline
        earlier_slots, earlier = self._held.get(frames, (slots, None))
        self._held[frames] = slots, message
        return None if earlier_slots == slots else earlier

    def flush(self) -> list[bytes]:
        """Let go of what is held, which is the newest there is of those frames."""
        messages = [message for _, message in self._held.values()]
        self._held.clear()
        return messages


def _outline(message: bytes) -> tuple[_Frames, _Slots] | None:
    """The child frame and the slot of each transform. None for another encoding, which is then not thinned."""
    if message[:2] != _CDR_HEADER[:2]:
        return None
    body = message[len(_CDR_HEADER) :]
    frames = []
    slots = []
    offset = _LENGTH.size
    try:
        for _ in range(_LENGTH.unpack_from(body)[0]):
            seconds, nanoseconds = _STAMP.unpack_from(body, offset)
            slots.append((seconds * 10**9 + nanoseconds) // _SLOT_NANOSECONDS)
            _, offset = _string_at(body, offset + _STAMP.size)
            child, offset = _string_at(body, offset)
            frames.append(child)
            offset += -offset % 8 + _POSE_BYTES
    except struct.error:
        return None
    return tuple(frames), tuple(slots)


def _string_at(body: bytes, offset: int) -> tuple[bytes, int]:
    """The string at the next aligned offset, and the offset after it."""
    offset += -offset % _LENGTH.size
    start = offset + _LENGTH.size
    end = start + _LENGTH.unpack_from(body, offset)[0]
    return body[start:end], end
