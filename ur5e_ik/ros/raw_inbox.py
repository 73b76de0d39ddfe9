"""A subscription for a busy topic, of whose messages only a few are wanted."""

import time
from typing import Any

from rclpy.serialization import deserialize_message

from ur5e_ik.ros.topics import Inbox


class RawInbox(Inbox):
    """An inbox that can give its messages as bytes. Making Python objects of them is most of what a take costs."""

    def take_raw(self) -> tuple[bytes, float] | None:
        """The oldest message that is kept, serialized, and the seconds since it arrived."""
        with self._subscription.handle:
            taken = self._subscription.handle.take_message(self._type, True)
        if taken is None:
            return None
        data, info = taken
        arrived = 1e-9 * info["received_timestamp"]
        return data, max(time.time() - arrived, 0.0) if arrived else 0.0

    def take_all_raw(self) -> list[tuple[bytes, float]]:
        """What `take_raw` gives, for every message that is kept, oldest first."""
        return list(iter(self.take_raw, None))

    def decode(self, data: bytes) -> Any:
        return deserialize_message(data, self._type)

    def close(self) -> None:
        self._node.destroy_subscription(self._subscription)
