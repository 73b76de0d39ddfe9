"""A controller and a client on two hosts: network namespaces that this makes, with nothing but a veth pair between."""

import contextlib
import os
import subprocess
import sys
import tempfile
import time

import numpy as np
from report import publish
from support import H

import ur5e_ik

HOSTS = [f"ur5e_ik_{os.getpid()}_{role}" for role in ("controller", "client")]
# Over UDP only: shared memory would go around the link.
ENVIRONMENT = {**os.environ, "ROS_AUTOMATIC_DISCOVERY_RANGE": "SUBNET", "FASTDDS_BUILTIN_TRANSPORTS": "UDPv4"}
MOVES = 30


def on(host, command, **options):
    return subprocess.run(["ip", "netns", "exec", host, *command.split()], check=True, text=True, **options)


def start(stack, host, *words, **options):
    command = ["ip", "netns", "exec", host, sys.executable, *words]
    process = stack.enter_context(subprocess.Popen(command, env=ENVIRONMENT, text=True, **options))
    stack.callback(process.terminate)
    return process


def client():
    with contextlib.suppress(KeyboardInterrupt), ur5e_ik.connect(timeout=60) as arm:
        for number in range(MOVES):
            goal = H + 0.2 * (number % 2 == 0)
            arm.move_j(goal, acceleration=5, timeout=60)
            assert abs(arm.joints - goal).max() < 1e-9
        print(number + 1, flush=True)
        while True:
            arm.set_twist([0, -0.1, 0, 0, 0, 0])
            time.sleep(0.01)


def main(stack):
    for host in HOSTS:
        subprocess.run(["ip", "netns", "add", host], check=True)
        stack.callback(subprocess.run, ["ip", "netns", "delete", host])
    on(HOSTS[0], f"ip link add wire type veth peer name wire netns {HOSTS[1]}")
    for number, host in enumerate(HOSTS, start=1):
        for command in (
            f"address add 10.77.0.{number}/24 dev wire",
            "link set lo up",
            "link set wire up",
            "route add 224.0.0.0/4 dev wire",
        ):
            on(host, f"ip {command}")
        loss = "iifname wire numgen random mod 10 == 0 counter drop"
        on(host, "nft -f -", input=f"table inet loss {{ chain in {{ type filter hook input priority 0; {loss}; }}; }}")

    file = os.path.join(stack.enter_context(tempfile.TemporaryDirectory()), "run.csv")
    start(stack, HOSTS[0], "-m", "ur5e_ik", "controller")
    recorder = start(stack, HOSTS[0], "-m", "ur5e_ik", "record", file, "--timeout", "30")
    completed = start(stack, HOSTS[1], __file__, "client", stdout=subprocess.PIPE).stdout.readline().strip()
    time.sleep(2)
    on(HOSTS[1], "ip link set wire down")
    cut = time.time()
    time.sleep(2)
    recorder.terminate()
    recorder.wait()

    run = np.genfromtxt(file, delimiter=",", names=True, dtype=None, encoding="utf-8")
    before, after = run[run["time"] < cut][-10:], run[run["time"] >= cut]
    dropped = sum(
        int(on(host, "nft list ruleset", capture_output=True).stdout.split("packets ")[1].split()[0]) for host in HOSTS
    )
    rest = after["time"][after["y"] == after["y"][-1]][0] - cut
    rows = [
        ["Moves completed with 10 % of packets lost each way", f"{completed} of {MOVES} ({dropped} packets dropped)"],
        ["Speed when the link was cut, m/s", f"{np.ptp(before['y']) / np.ptp(before['time']):.3f}"],
        ["From the cut to rest", f"{rest:.2f} s, {1e3 * np.ptp(after['y']):.0f} mm; reason `{after['reason'][-1]}`"],
    ]
    publish("two hosts", ["Measure", "Result"], rows)


if __name__ == "__main__":
    if sys.argv[1:]:
        client()
    else:
        with contextlib.ExitStack() as stack:
            main(stack)
