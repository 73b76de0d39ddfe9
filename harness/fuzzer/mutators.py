"""Each takes a sample and a `random.Random`, and gives a damaged copy."""

import copy
import io
import json
import math
import random
import re
from typing import Any

import numpy as np

_LONG = 30_000  # characters; enough for quadratic time to show
_NUMBERS = ["0", "-0", "-1", "1", "2", "0.5", "90", "1000", "1e6", "-1e6", "1e9", "1e300", "1e999", "1e-320", "nan"]
_NUMBERS += ["inf", ".inf", "1,5", "1_0", "0x1F", "1:30", "010", "4294967296", "9" * 400, "\N{ARABIC-INDIC DIGIT ONE}"]
_YAML = ["null", "true", "false", "no", "[]", "{}", "[[1]]", "[{}]", "{a: 1}", "''", "&a [*a]", "*a", "? [1]", "<<: 1"]
_YAML += [
    "!!binary eA==",
    "!!set {1}",
    "!!omap [a: 1]",
    "!!bool x",
    "!degrees 90",
    "!degrees [1]",
    "2001-02-30",
    "1: 1",
]
_YAML += [
    '"\\0"',
    '"\\ud800"',
    '"~\\0"',
    "[" * 500,
    "\n---\n",
    "- ",
    '"\\U99999999"',
    "!!map [1]",
    "!!seq x",
    "!!str {}",
]
_SIGNS = ["", " ", "\n", "\r", "\t", "\0", "\u2028", "\xa0", "\ufeff", "é", '"', "<", ":", ",", ";", "#", "%s", "{0}"]
_NAMES = ["tool0", "base_link", "world", "tcp", "floor", "floating", "prismatic", "box", "ros__parameters", "config"]
_NAMES += ["self", "name", "steps", "a.b", "/**", "~", "~nobody_at_all/a", ".", "/", "package://a/b.stl", "${1}"]
_RUNS = ["1" * _LONG + "x", "a" * _LONG, "a" + " " * _LONG + "b", "11," * 40 + "x", "[" + "1" * _LONG + "]"]
_WORDS = _NUMBERS + _YAML + _SIGNS + _NAMES + _RUNS
_PIECES = [r"[\w.+-]+|.", r"[\w.+-]+|.", r"\[[^]]*]|\{[^}]*}|<[^>]*>|[\w.+-]+|.", r"[^\n]*\n|.+"]
FLOATS = [0.0, -0.0, 1.0, -1.0, 0.01, 1e3, 1e6, -1e6, 1e30, 1e300, 1e-320, math.inf, -math.inf, math.nan]
_INTEGERS = [0, 1, 2, 3, 4, 7, 8, 16, 255, 1000, 2**15, 2**24, 2**31 - 1, 2**31, 2**32 - 1]
_JSON = [None, True, "", "a", "\0", "{0}", "{chunk_index:9999999999d}", [], {}, [[]], [None], {"a": 1}, -1, 10**400]
_JSON += FLOATS + _INTEGERS


def damaged_text(text: str, rng: random.Random) -> str:
    """With one or two words, brackets or lines replaced, moved or doubled. Half of the numbers stay numbers."""
    pieces = re.findall(rng.choice(_PIECES), text, re.DOTALL) or [""]
    spots = [index for index, piece in enumerate(pieces) if re.search(r"\w", piece)]
    if not spots or rng.random() < 0.15:
        spots = list(range(len(pieces)))
    for spot in rng.choices(spots, k=rng.randint(1, 2)):
        if re.fullmatch(r"-?[\d.]+", pieces[spot]) and rng.random() < 0.5:
            pieces[spot] = rng.choice(_NUMBERS)
        else:
            word = rng.choice(_WORDS)
            pieces[spot] = rng.choice([word, word, word, pieces[rng.choice(spots)], 2 * pieces[spot], ""])
    return "".join(pieces)


def damaged_bytes(content: bytes, rng: random.Random) -> bytes:
    """With a byte, a length or a float overwritten, or with a part cut out, doubled or lost at the end."""
    start = rng.randrange(len(content))
    kind = rng.choice(["byte", "byte", "integer", "integer", "float", "double", "cut", "repeat", "end"])
    if kind == "end":
        return content[:start]
    if kind in ("cut", "repeat"):
        part = content[start : start + rng.randint(1, 64)]
        return content[:start] + (2 * part if kind == "repeat" else b"") + content[start + len(part) :]
    if kind == "byte":
        new = rng.randbytes(1)
    else:
        start -= start % 4
        with np.errstate(over="ignore"):
            value = np.uint32(rng.choice(_INTEGERS)) if kind == "integer" else np.float64(rng.choice(FLOATS))
            new = (np.float32(value) if kind == "float" else value).tobytes()
    return content[:start] + new + content[start + len(new) :]


def damaged_file(content: bytes, rng: random.Random) -> bytes:
    """A text file, whose words are damaged, and now and then its bytes."""
    if rng.random() < 0.1:
        return damaged_bytes(content, rng)
    return damaged_text(content.decode(), rng).encode()


def damaged_values(values: Any, rng: random.Random) -> Any:
    """Nested lists and dicts, with one entry at any depth replaced, removed or doubled."""
    damaged = copy.deepcopy(values)
    parent = damaged
    while True:
        key = rng.choice(list(parent) if isinstance(parent, dict) else range(len(parent)))
        if not (isinstance(parent[key], dict | list) and parent[key] and rng.random() < 0.8):
            break
        parent = parent[key]
    if rng.random() < 0.15:
        del parent[key]
    elif rng.random() < 0.1 and isinstance(parent, list):
        parent.append(parent[key])
    else:
        parent[key] = rng.choice(_JSON)
    return damaged


def damaged_json(content: bytes, rng: random.Random) -> bytes:
    if rng.random() < 0.2:
        return damaged_file(content, rng)
    return json.dumps(damaged_values(json.loads(content), rng)).encode()


def damaged_message(message: Any, rng: random.Random) -> Any:
    """A ROS message with up to three fields changed, to values that their types can hold."""
    damaged = copy.deepcopy(message)
    for _ in range(rng.randint(1, 3)):
        _damage_a_field(damaged, rng)
    return damaged


def _damage_a_field(message: Any, rng: random.Random) -> None:
    name, ros_type = rng.choice(list(message.get_fields_and_field_types().items()))
    value = getattr(message, name)
    if hasattr(value, "get_fields_and_field_types"):
        _damage_a_field(value, rng)
    elif isinstance(value, bytes | str) or not hasattr(value, "__len__"):
        setattr(message, name, _odd_value(ros_type, rng))
    elif len(value):
        index = rng.randrange(len(value))
        if ros_type.startswith("sequence") and rng.random() < 0.3:
            setattr(message, name, value[:index] if rng.random() < 0.7 else value + value[:1])
        elif hasattr(value[index], "get_fields_and_field_types"):
            _damage_a_field(value[index], rng)
        else:
            value[index] = _odd_value(ros_type, rng)


def _odd_value(ros_type: str, rng: random.Random) -> Any:
    if integer := re.search(r"(u?)int(\d+)", ros_type):
        span = 2 ** int(integer[2])
        lowest = 0 if integer[1] else -span // 2
        return (rng.choice(_INTEGERS) - lowest) % span + lowest
    if "string" in ros_type:
        return rng.choice(_NAMES + _SIGNS + _RUNS + ["x", "mono16", "32FC1", "16UC1", "yuyv", "bayer_rggb8", "wait"])
    if "boolean" in ros_type:
        return rng.random() < 0.5
    if "octet" in ros_type:
        return bytes([rng.randrange(6)])
    return rng.choice([value for value in FLOATS if "double" in ros_type or abs(value) != 1e300])


def damaged_table(content: bytes, rng: random.Random) -> bytes:
    """A Parquet file with other values or types in it, as another program might write it, or with other bytes."""
    import pyarrow.parquet

    rows = pyarrow.parquet.ParquetFile(io.BytesIO(content)).read(use_threads=False).to_pylist()
    rows = [{name: value for name, value in row.items() if not name.startswith("stats/")} for row in rows]
    if rng.random() < 0.3:
        name = rng.choice(list(rows[0]))
        value = rng.choice(_JSON)
        rows = [row | {name: value} for row in rows]
    else:
        rows = damaged_values(rows, rng)
    output = io.BytesIO()
    try:
        pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), output)
    except (pyarrow.ArrowException, OverflowError, TypeError, AttributeError):  # no table holds such values
        return damaged_bytes(content, rng)
    return output.getvalue()
