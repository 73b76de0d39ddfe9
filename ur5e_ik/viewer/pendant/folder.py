"""The one folder that the pendant reads and writes. The page gives names, and never paths."""

import contextlib
import hashlib
import re
from pathlib import Path

from ur5e_ik.errors import ConfigError, InputError
from ur5e_ik.formats.atomic_write import write_atomically
from ur5e_ik.formats.files import MAX_YAML, MEBIBYTE, read_text
from ur5e_ik.formats.meshes import MESH_SUFFIXES

MAX_UPLOAD = 16 * MEBIBYTE
_MAX_MESH_FOLDER = 512 * MEBIBYTE  # that uploads may fill
_MAX_LISTED = 200  # files
_FILE_NAME = re.compile(r"\w[\w .+-]{0,79}")
_YAML_SUFFIXES = (".yaml", ".yml")
_DIGEST_LENGTH = 16  # hexadecimal digits


class Folder:
    """Programs and cells are in the folder itself, and uploaded meshes under `meshes`."""

    def __init__(self, path: str | Path) -> None:
        self.path = Path(path).expanduser().resolve()
        if not self.path.is_dir():
            raise InputError(f"{path}: is not a folder")

    def yaml_file(self, name: str) -> Path:
        """The file that a user means by this name, with or without `.yaml`. It need not exist."""
        name = name.strip()
        if not _FILE_NAME.fullmatch(name):
            raise InputError("Give the file a plain name of letters, digits, spaces, - and _, with no folder.")
        return self.path / (name if name.endswith(_YAML_SUFFIXES) else f"{name}.yaml")

    def program_names(self) -> list[str]:
        """Of the YAML files that have steps or points."""
        files = sorted(file for suffix in _YAML_SUFFIXES for file in self.path.glob(f"*{suffix}"))
        return [file.name for file in files[:_MAX_LISTED] if _FILE_NAME.fullmatch(file.name) and _is_program(file)]

    def store_mesh(self, suffix: str, content: bytes) -> Path:
        """Keep an upload under a name that is made of its content, so that it replaces no other file."""
        file = self.path / "meshes" / (hashlib.sha256(content).hexdigest()[:_DIGEST_LENGTH] + suffix)
        if not file.exists():
            if sum(each.stat().st_size for each in file.parent.glob("*")) + len(content) > _MAX_MESH_FOLDER:
                raise InputError(f"{file.parent} is full: delete the meshes that you no longer need.")
            with contextlib.suppress(OSError):  # writing then says what is wrong
                file.parent.mkdir()
            write_atomically(file, content, ConfigError)
        return file


def checked_mesh_suffix(file_name: str, content: bytes) -> str:
    """The suffix of an upload. Raises InputError unless it may be a mesh."""
    suffix = Path(file_name).suffix.lower()
    if suffix not in MESH_SUFFIXES:
        raise InputError(f"A mesh's name must end in one of {', '.join(MESH_SUFFIXES)}.")
    if len(content) > MAX_UPLOAD:
        raise InputError(f"The file is larger than {MAX_UPLOAD // MEBIBYTE} MiB, the most that can be uploaded.")
    return suffix


def _is_program(file: Path) -> bool:
    try:
        return file.is_file() and bool(re.search(r"^(steps:|points:|- )", read_text(file, ConfigError, MAX_YAML), re.M))
    except ConfigError:
        return False
