"""A seeded fuzzer for every reader of the package: its mutators, a case for each reader, and the run under caps.

A damaged input must give a result, or a `ur5e_ik.Error` that names the cause. Anything else is a fault: another
exception, an error in Python's own words, a warning of numpy's, a crash, or more memory or CPU time than the caps.
An input depends only on the seed, the reader's name and its number, so `input_of` makes a faulty one again.
"""

import fuzzer.dataset_cases
import fuzzer.file_cases
import fuzzer.message_cases
import fuzzer.typed_cases  # noqa: F401 (each adds its readers)
from fuzzer.case import READERS
from fuzzer.run import fuzz

__all__ = ["READERS", "fuzz"]
