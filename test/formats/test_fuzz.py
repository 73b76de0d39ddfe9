"""A quick run of the fuzzer. benchmarks/fuzz.py is the long one."""

import multiprocessing
import time
from concurrent.futures import ProcessPoolExecutor
from unittest import mock

import fuzzer
import pytest
from fuzzer.case import Case, Reader

from ur5e_ik import InputError

COUNT = 60  # inputs for each reader
COUNT_IF_SLOW = 8


@pytest.fixture(scope="module")
def fresh_process():
    """The fuzzer forks, which is not safe once other tests have started threads."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as executor:
        yield executor


@pytest.mark.parametrize("name", fuzzer.READERS)
def test_every_input_gives_a_result_or_our_error(fresh_process, name):
    reader = fuzzer.READERS[name]
    if reader.missing():
        pytest.skip(f"{reader.missing()[0]} is not installed")
    count = COUNT_IF_SLOW if reader.is_slow else COUNT
    tally = fresh_process.submit(fuzzer.fuzz, name, count).result()
    assert tally.faults == {}
    assert len(tally) == count


def refuse(message):
    raise InputError(message)


def spin():
    while time.process_time() < 10:
        pass


def fuzz_a_faulty_reader():
    behaviours = [
        lambda: None,
        lambda: refuse("x is missing"),
        lambda: refuse("'NoneType' object is not iterable"),
        lambda: [][0],
        lambda: bytearray(2 * fuzzer.run.MAX_EXTRA_MEMORY),
        spin,
    ]
    inputs = iter(behaviours)
    case = Case(behaviours[0], lambda sample, rng: next(inputs), lambda behaviour: behaviour())
    fuzzer.READERS["faulty"] = Reader(lambda folder: case)
    with mock.patch.object(fuzzer.run, "MAX_CPU_SECONDS", 0.1):
        return fuzzer.fuzz("faulty", len(behaviours))


def test_the_fuzzer_finds_each_kind_of_fault(fresh_process):
    tally = fresh_process.submit(fuzz_a_faulty_reader).result()
    assert (tally.accepted, tally.refused) == (1, 1)
    for fault, words in zip(tally.faults.values(), ["no cause", "IndexError", "MemoryError", "of CPU"], strict=True):
        assert words in fault
