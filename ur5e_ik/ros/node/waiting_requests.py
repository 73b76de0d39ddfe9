"""Answers a service's requests ahead of the executor, which takes only one from each service in turn."""

from typing import Any

from rclpy.service import Service


def answer_waiting(service: Service, response: Any) -> None:
    """Give this response to every request in the service's queue, without running its callback."""
    for _ in range(service.qos_profile.depth):
        with service.handle:
            _, header = service.handle.service_take_request(service.srv_type.Request)
        if header is None:
            return
        service.send_response(response, header)
