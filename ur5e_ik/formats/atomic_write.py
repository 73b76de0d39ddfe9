"""Saving a file so that it is either replaced whole or left as it was."""

import contextlib
import os
import shutil
import uuid
from collections.abc import Callable
from pathlib import Path

from ur5e_ik.errors import Error


def write_atomically(
    target: Path, content: bytes, error: type[Error], check: Callable[[Path], object] | None = None
) -> None:
    """Write a draft beside the file, and rename it. The file keeps its permissions. A link is replaced, not followed.

    `check` reads the draft first, and refuses it by raising `error`. A failure to write raises `error` too.
    """
    draft = target.parent / f".{uuid.uuid4().hex}.draft"
    try:
        draft.write_bytes(content)
        if check is not None:
            check(draft)
        if target.exists():
            shutil.copymode(target, draft)
        os.replace(draft, target)
    except OSError as cause:
        raise error(f"{target}: cannot be written: {cause.strerror}") from None
    except error as refusal:
        raise error(str(refusal).replace(str(draft), str(target))) from None
    finally:
        with contextlib.suppress(OSError):
            draft.unlink()
