"""Tries a reader's inputs in a child process, under caps on memory and CPU time."""

import contextlib
import importlib.util
import logging
import math
import multiprocessing
import random
import re
import resource
import signal
import tempfile
import time
import traceback
import warnings
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from fuzzer.case import READERS, Case
from ur5e_ik import Error

MAX_CPU_SECONDS = 5.0  # for one input
MAX_EXTRA_MEMORY = 2**30  # bytes of address space, beyond what the process had after the clean sample
_MAX_WALL_SECONDS = 60.0  # for an input that waits, and so uses no CPU
_MAX_MESSAGE = 3000  # characters, besides any very long word of the input that it quotes
_PYTHONS_OWN_WORDS = re.compile(
    r"object (has no|is not|cannot)|NoneType|unhashable|unsupported operand|not supported between|values to unpack"
    r"|index out of range|indices must be|positional argument|zip\(\)|: $"
)


@dataclass
class Tally:
    """How the inputs of one reader ended."""

    accepted: int = 0
    refused: int = 0
    faults: dict[int, str] = field(default_factory=dict)  # what went wrong, by the input's number
    cpu_seconds: float = 0.0
    slowest: float = 0.0  # CPU seconds of one input

    def __len__(self) -> int:
        return self.accepted + self.refused + len(self.faults)


class _Outcome(NamedTuple):
    is_accepted: bool
    fault: str  # empty if there was none
    cpu_seconds: float


def input_of(case: Case, name: str, seed: int, number: int) -> Any:
    return case.damage(case.sample, random.Random(f"{seed} {name} {number}"))


def fuzz(name: str, count: int, seed: int = 0, cpu_seconds: float = math.inf) -> Tally:
    """Give a reader `count` inputs, or as many as `cpu_seconds` allow. Raises RuntimeError if its clean sample fails.

    They run in a forked process that has the caps. When an input kills that, another goes on with the next. So call
    this where no library has started threads: a video's decoder would wait for ever for those that the fork lacks.
    """
    for package in READERS[name].needs:
        importlib.import_module(package)  # once, and not in every fork
    tally = Tally()
    while len(tally) < count and tally.cpu_seconds < cpu_seconds:
        receiver, sender = multiprocessing.Pipe(duplex=False)
        with tempfile.TemporaryDirectory() as folder, receiver:
            arguments = (name, Path(folder), seed, range(len(tally), count), cpu_seconds - tally.cpu_seconds, sender)
            process = multiprocessing.get_context("fork").Process(target=_try_under_caps, args=arguments)
            process.start()
            sender.close()
            has_started = False
            with contextlib.suppress(EOFError):
                has_started = receiver.recv()
                while True:
                    _count(tally, receiver.recv())
            process.join()
        if not has_started:
            raise RuntimeError(f"the clean sample of '{name}' was not read")
        if process.exitcode == -signal.SIGPROF:
            _count(tally, _Outcome(False, f"it took over {MAX_CPU_SECONDS:g} s of CPU", MAX_CPU_SECONDS))
        elif process.exitcode:
            _count(tally, _Outcome(False, f"the process ended with {process.exitcode}", 0.0))
    return tally


def _count(tally: Tally, outcome: _Outcome) -> None:
    if outcome.fault:
        tally.faults[len(tally)] = outcome.fault
    elif outcome.is_accepted:
        tally.accepted += 1
    else:
        tally.refused += 1
    tally.cpu_seconds += outcome.cpu_seconds
    tally.slowest = max(tally.slowest, outcome.cpu_seconds)


def _try_under_caps(name: str, folder: Path, seed: int, numbers: range, cpu_seconds: float, sender: Any) -> None:
    """Sends True once the clean sample has been read, and then an `_Outcome` for each input.

    The timers' signals kill the process, which also ends a loop in compiled code.
    """
    logging.disable()
    for each in (signal.SIGPROF, signal.SIGALRM):
        signal.signal(each, signal.SIG_DFL)
    signal.setitimer(signal.ITIMER_REAL, _MAX_WALL_SECONDS)
    case = READERS[name].set_up(folder)
    case.read(case.sample)
    sender.send(True)

    size = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (size + MAX_EXTRA_MEMORY, resource.getrlimit(resource.RLIMIT_AS)[1]))
    for number in numbers:
        damaged = input_of(case, name, seed, number)
        signal.setitimer(signal.ITIMER_PROF, MAX_CPU_SECONDS)
        signal.setitimer(signal.ITIMER_REAL, _MAX_WALL_SECONDS)
        outcome = _try(case, damaged)
        sender.send(outcome)
        cpu_seconds -= outcome.cpu_seconds
        if cpu_seconds <= 0.0:
            return


def _try(case: Case, damaged: Any) -> _Outcome:
    start = _cpu_time()
    is_accepted = False
    fault = ""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("ignore")
        warnings.simplefilter("always", RuntimeWarning)
        try:
            case.read(damaged)
            is_accepted = True
        except Error as error:
            message = re.sub(r"(.)\1{100,}", r"\1", str(error))
            own_words = message.partition(": XacroException")[0]  # xacro's expressions are the user's own Python
            if not 0 < len(message) <= _MAX_MESSAGE or _PYTHONS_OWN_WORDS.search(own_words):
                fault = f"its message names no cause, or is too long: {error!r:.200}"
        except Exception as error:
            place = traceback.extract_tb(error.__traceback__)[-1]
            fault = f"{Path(place.filename).name}:{place.lineno}: {error!r:.200}"
    if caught and not fault:
        fault = f"{Path(caught[0].filename).name}:{caught[0].lineno}: {caught[0].message!r:.200}"
    return _Outcome(is_accepted, fault, _cpu_time() - start)


def _cpu_time() -> float:
    """In s, with that of processes that have ended, such as xacro's."""
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime
