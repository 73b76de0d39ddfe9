"""A service request that is sent until it is answered, and so must be safe to make twice.

DDS drops an answer if the server has not yet discovered the client, which the client cannot tell.
"""

import math
import time
from typing import Any

from rclpy.client import Client as ServiceClient
from rclpy.task import Future

_REPEAT_SECONDS = 1.0


class RepeatedRequest:
    """It is sent, and sent again, only while `answer` is polled."""

    def __init__(self, service: ServiceClient, request: Any) -> None:
        self._service = service
        self._request = request
        self._responses: list[Future] = []  # one for each time that it was sent
        self._sent_at = -math.inf  # s on the monotonic clock

    def answer(self) -> Any:
        """The response, or None while there is none."""
        for response in self._responses:
            if response.done():
                self._drop_others(response)
                return response.result()
        if time.monotonic() - self._sent_at > _REPEAT_SECONDS and self._service.service_is_ready():
            self._sent_at = time.monotonic()
            self._responses.append(self._service.call_async(self._request))
        return None

    def _drop_others(self, answered: Future) -> None:
        """Give up on the requests that were not answered, which rclpy would keep for ever."""
        for response in self._responses:
            self._service.remove_pending_request(response)
        self._responses = [answered]
