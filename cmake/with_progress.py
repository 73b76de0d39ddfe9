"""Runs a step of the build behind one line of progress. Its output goes to a log, which is shown if the step fails."""

import argparse
import re
import subprocess
import sys
import time
from pathlib import Path

# The start of a line in which Ninja counts its jobs, or Make gives a percentage.
PROGRESS = re.compile(r"^\[(?:(?P<done>\d+)/(?P<total>\d+)| *(?P<percent>\d+)%)\] .*\n", re.MULTILINE)
ROUTINE = re.compile(
    r"^(-- (Symlinking|Up-to-date symlink|Installing|Up-to-date): |Listing '|Compiling ').*\n", re.MULTILINE
)
LONG_LINE = re.compile(r"^((?:FAILED:|cd) .{200}).{1000,}$", re.MULTILINE)  # Ninja lists every file of a failed step
REFRESH_PERIOD = 0.5  # s
CLEAR_LINE = "\r\033[K"
INTERRUPTED = 130  # a shell's exit status for Ctrl-C


def percentage(output: str) -> str:
    """How far the build tool says that it is, such as " 42 %", or "" if it has not said."""
    reports = list(PROGRESS.finditer(output))
    if not reports:
        return ""
    last = reports[-1]
    return f" {last['percent'] or 100 * int(last['done']) // int(last['total'])} %"


def without_noise(output: str) -> str:
    """The output, less the lines that only say what went well."""
    output = PROGRESS.sub("", output)
    output = ROUTINE.sub("", output)
    return LONG_LINE.sub(r"\1 ...", output)


def run(label: str, log: Path, command: list[str]) -> int:
    """Run the command, and return its exit status."""
    on_terminal = sys.stdout.isatty()
    began = time.monotonic()
    print(f"{label} ...", end="" if on_terminal else "\n", flush=True)
    log.parent.mkdir(parents=True, exist_ok=True)
    with log.open("w") as file, subprocess.Popen(command, stdout=file, stderr=subprocess.STDOUT) as process:
        while process.poll() is None:
            try:
                process.wait(REFRESH_PERIOD)
            except subprocess.TimeoutExpired:
                if on_terminal:
                    progress = percentage(log.read_text(errors="replace"))
                    print(f"{CLEAR_LINE}{label} ...{progress} ({time.monotonic() - began:.0f} s)", end="", flush=True)

    if on_terminal:
        print(CLEAR_LINE, end="", flush=True)
    if process.returncode:
        print(f"{without_noise(log.read_text(errors='replace'))}{label} failed. The log is {log}", file=sys.stderr)
    else:
        print(f"{label} took {time.monotonic() - began:.0f} s")
    return process.returncode


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("label", help="what the step does")
    parser.add_argument("log", type=Path)
    parser.add_argument("command", nargs=argparse.REMAINDER)
    arguments = parser.parse_args()
    try:
        return run(arguments.label, arguments.log, arguments.command)
    except KeyboardInterrupt:
        return INTERRUPTED
    except FileNotFoundError as error:
        sys.exit(f"\n{arguments.label} needs {error.filename}, which is not installed")


if __name__ == "__main__":
    sys.exit(main())
