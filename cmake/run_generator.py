"""Runs one of rosidl's generators, sharing the parsed interfaces with the others.

Each generator would parse every interface again, which takes as long as its own work. The build copies this script
into a folder of its own, where it keeps what it has parsed.
"""

import hashlib
import os
import pickle
import runpy
import sys
from pathlib import Path

from rosidl_parser import parser

parse_idl_string = parser.parse_idl_string


def parse_once(text: str, png_file: str | None = None) -> object:
    """What rosidl parses from the text of an IDL file."""
    key = f"{os.path.getmtime(parser.__file__)} {text}"
    stored = Path(__file__).with_name(hashlib.sha256(key.encode()).hexdigest())
    if not stored.exists():
        # Generators run side by side, so none may see half of a file.
        unfinished = stored.with_suffix(f".{os.getpid()}")
        unfinished.write_bytes(pickle.dumps(parse_idl_string(text, png_file)))
        unfinished.replace(stored)
    return pickle.loads(stored.read_bytes())


if __name__ == "__main__":
    parser.parse_idl_string = parse_once
    del sys.argv[0]
    runpy.run_path(sys.argv[0], run_name="__main__")
