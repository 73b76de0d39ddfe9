"""Adds a set of files to a dataset, all or none, whenever the process is killed.

The files are written under a hidden folder, and one rename of that commits them. They are then moved into the dataset,
with info.json last, since readers take the number of episodes from it. The next recorder completes moves that a
killed one left undone.
"""

import contextlib
import os
import shutil
from pathlib import Path

from ur5e_ik.episodes.layout import INFO_PATH, DatasetError, read_json

HIDDEN_FOLDER = ".ur5e_ik"
# Each file is moved before any that refers to it, so that the dataset can be read at every moment.
_MOVE_ORDER = ("videos", "data", "meta/tasks", "meta/episodes", "meta/stats", "meta/info")


class Staging:
    """The files that are on their way into `folder`, which it locks against other recorders. Raises OSError."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._hidden = folder / HIDDEN_FOLDER
        self._open = self._hidden / "recording"
        self._committed = self._hidden / "saved"
        folder.mkdir(parents=True, exist_ok=True)
        self._lock = _locked(folder)

    def begin(self) -> None:
        """Start an empty set of files, once what was left of an earlier one is dealt with."""
        self.complete()
        self.drop()
        self._open.mkdir(parents=True)

    def is_open(self) -> bool:
        """Whether a set has been begun, and neither committed nor dropped."""
        return self._open.exists()

    def path(self, relative: str) -> Path:
        """Where to write what will be at this path in the dataset."""
        path = self._open / relative
        path.parent.mkdir(parents=True, exist_ok=True)
        return path

    def commit(self) -> None:
        """From here on the files cannot be lost. They must include info.json, with one episode more."""
        for path in [*self._open.rglob("*"), self._open]:
            _sync(path)
        self._open.rename(self._committed)
        _sync(self._hidden)

    def complete(self) -> None:
        """Move any committed files into the dataset."""
        if not self._committed.exists():
            return
        if self._is_next_episode():
            files = [path.relative_to(self._committed) for path in self._committed.rglob("*") if path.is_file()]
            for prefix in _MOVE_ORDER:
                for relative in files:
                    if relative.as_posix().startswith(prefix):
                        self._move(relative)
        shutil.rmtree(self._committed)

    def drop(self) -> None:
        """Delete the files that are not committed."""
        shutil.rmtree(self._open, ignore_errors=True)

    def close(self) -> None:
        """Drop what is not committed, and release the folder."""
        self.drop()
        with contextlib.suppress(OSError):  # it stays while it holds committed files
            self._hidden.rmdir()
        _unlock(self._lock)

    def _is_next_episode(self) -> bool:
        """False once info.json has been moved, and if another program has changed the dataset since the commit."""
        staged = self._committed / INFO_PATH
        present = self._folder / INFO_PATH
        episode_count = _episode_count(present) if present.exists() else 0
        return staged.exists() and _episode_count(staged) == episode_count + 1

    def _move(self, relative: Path) -> None:
        destination = self._folder / relative
        destination.parent.mkdir(parents=True, exist_ok=True)
        (self._committed / relative).replace(destination)
        _sync(destination.parent)


def _episode_count(info_path: Path) -> int:
    count = read_json(info_path).get("total_episodes")
    if not isinstance(count, int):
        raise DatasetError(f"{info_path}: 'total_episodes' is missing or damaged")
    return count


def _sync(path: Path) -> None:
    """Wait until a file, or a folder's list of names, is on the disk."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def _locked(folder: Path) -> int:
    """A descriptor that holds the folder's lock. The system releases it if the process dies."""
    import fcntl  # here, since the rest of the library needs no POSIX

    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        os.close(descriptor)
        raise DatasetError(f"{folder}: another recorder is writing to it; close() that first") from None
    except OSError:
        pass  # some network file systems have no locks, which is no reason not to record
    return descriptor


def _unlock(descriptor: int) -> None:
    import fcntl

    with contextlib.suppress(OSError):
        fcntl.flock(descriptor, fcntl.LOCK_UN)  # closing alone would leave it to any forked child
    os.close(descriptor)
