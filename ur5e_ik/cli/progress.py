"""The progress bar of the commands that take a while."""

import sys
from argparse import Namespace

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn


def progress_bar(options: Namespace) -> Progress:
    """A bar on stderr that is erased at the end. It is shown only on a terminal, and not with --json."""
    columns = (BarColumn(), TaskProgressColumn(), TextColumn("{task.description}", markup=False))
    console = Console(stderr=True, quiet=options.json or not sys.stderr.isatty())
    return Progress(*columns, console=console, transient=True)
