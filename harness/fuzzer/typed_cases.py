"""The cases of what is typed on the command line, and of the C interface's requests."""

import copy
import re

import numpy as np
from support import H

from fuzzer.case import Case, reader
from fuzzer.mutators import (
    FLOATS,
    damaged_text,
)
from ur5e_ik import Error
from ur5e_ik.c_interface import server
from ur5e_ik.c_interface.arm_service import ArmService
from ur5e_ik.cli import typed_numbers
from ur5e_ik.cli.teleop.gamepad_layout import Layout


@reader("gamepad layout")
def _gamepad_layout(folder):
    def read(text):
        axes, _, buttons = text.partition("|")
        Layout(axes.split(), buttons.split()).axes_in_use(is_turning=True)

    return Case("x=-1 y=0 yaw=none | dead_man=4 stop=6", damaged_text, read)


@reader("typed numbers")
def _typed_numbers(folder):
    def read(text):
        words = text.split("|")
        typed_numbers.first_decimal_comma(words)
        for word in typed_numbers.split_numbers(words):
            typed_numbers.without_padding(word)

    return Case(
        "movel|[0.4, -0.1, 3e-1]|--rpy|180,0,\N{MINUS SIGN}90|--speed|0,1|--seed|0 -1.5 1.5", damaged_text, read
    )


def _c_request_case(service: object, requests: list[tuple[list[str], list[float]]]) -> Case:
    """Requests of the C interface, as words and numbers. The library sees to how many there are of each."""

    def damage(requests, rng):
        words, numbers = copy.deepcopy(rng.choice(requests))
        if numbers and (len(words) == 1 or rng.random() < 0.5):
            numbers[rng.randrange(len(numbers))] = rng.choice(FLOATS)
        else:
            words[-1] = damaged_text(words[-1], rng).partition("\0")[0]
        return [requests[0], (words, numbers)]

    def read(requests):
        for words, numbers in requests:
            text = "".join(f"{word}\0" for word in words).encode()
            reply = server._reply_to(service, text, np.array(numbers, float).tobytes())
            error = reply[server._HEADER.size :].partition(b"\0")[0].decode()
            assert not re.match(r"[A-Za-z]+(Error|Exception): ", error), error
            if error:
                raise Error(error)

    return Case(requests, damage, read)


@reader("the C interface's requests", is_slow=True)
def _c_interface(folder):
    pose = [0.4, 0.1, 0.4, 1.0, 0.0, 0.0, 0.0]
    parameters = "max_tcp_speed: 0.5\nkeep_out_spheres: {ball: [1, 0, 1, 0.1]}"
    requests = [
        (["load_arm", "", ""], []),
        (["load_arm", "", parameters], []),
        (["arm_configure", parameters], []),
        (["arm_fk", "tool0"], H.tolist()),
        (["arm_ik"], pose + H.tolist()),
        (["arm_set_pose"], pose),
        (["arm_set_twist"], [0.1] * 6),
        *[([name], H.tolist()) for name in ("arm_reset", "arm_set_joints", "arm_step")],
    ]
    return _c_request_case(ArmService(), requests)
