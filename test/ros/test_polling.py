"""A signal that comes while a message is being read reaches the program as what its handler raised."""

import gc
import signal
import time

import pytest

pytest.importorskip("rclpy")

from geometry_msgs.msg import PoseStamped
from rclpy.serialization import serialize_message

from ur5e_ik.ros.polling import PolledSubscription, advertise


@pytest.mark.parametrize("interrupt", [KeyboardInterrupt, SystemExit])
def test_an_interrupt_inside_a_take_keeps_its_type(peer, interrupt):
    def handle(*_):
        raise interrupt

    publisher = advertise(peer.node, PoseStamped, "poses")
    subscription = PolledSubscription(peer.node, PoseStamped, "poses")
    data = serialize_message(PoseStamped())
    peer.until(subscription.has_publisher)
    gc.collect()  # Python ignores what is raised inside a finalizer, such as those of earlier tests' nodes
    before = signal.signal(signal.SIGALRM, handle)
    try:
        for attempt in range(40):  # most land inside the decoding
            deadline = time.monotonic() + 5
            with pytest.raises(interrupt):
                signal.setitimer(signal.ITIMER_REAL, 1e-3 + 1e-5 * attempt)
                while time.monotonic() < deadline:
                    publisher.publish(data)
                    subscription.take()
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, before)
