"""Gives every reader damaged inputs, under caps on memory and CPU time. It exits with 1 if any ends in a fault.

CPU_SECONDS is the CPU time for each reader, and SEED chooses other inputs.
"""

import os
import sys

from fuzzer import READERS, fuzz
from report import publish

CPU_SECONDS = float(os.environ.get("CPU_SECONDS", 10))
SEED = int(os.environ.get("SEED", 0))
MAX_INPUTS = 50_000  # for each reader

if __name__ == "__main__":
    tallies = []
    for name, reader in READERS.items():
        if reader.missing():
            print(f"{name}: left out, since {reader.missing()[0]} is not installed")
            continue
        tally = fuzz(name, MAX_INPUTS, SEED, CPU_SECONDS)
        tallies.append(tally)
        print(f"{name}: {tally.accepted} accepted, {tally.refused} refused, slowest {tally.slowest:.2f} s", flush=True)
        for number, fault in tally.faults.items():
            print(f"  input {number}: {fault}")

    fault_count = sum(len(tally.faults) for tally in tallies)
    row = [
        len(tallies),
        f"{sum(map(len, tallies)):,}",
        f"{min(map(len, tallies)):,}",
        f"{sum(tally.refused for tally in tallies):,}",
        fault_count,
        f"{max(tally.slowest for tally in tallies):.2f}",
    ]
    publish("fuzz", ["Readers", "Inputs", "Fewest for one reader", "Refused", "Faults", "Slowest input, s"], [row])
    sys.exit(fault_count > 0)
