"""Translates to C those compiled modules whose sources have changed.

One process does many modules, since Cython takes longer to start than to translate one.
"""

import argparse
import gc
import multiprocessing
import os
import sys
from functools import partial
from pathlib import Path

import Cython
from Cython.Build.Dependencies import create_dependency_tree
from Cython.Compiler import Errors, Main

DIRECTIVES = {"boundscheck": False, "wraparound": False, "cdivision": True, "infer_types": True, "auto_pickle": False}
ONLY_ERRORS = 3  # Cython 3.0 gives a false warning for every annotated argument that the .pxd declares too
ALLOCATIONS_PER_COLLECTION = 200_000  # Python's default has it search the syntax trees for garbage again and again
MAX_PROCESSES = 4


def source_of(output: Path) -> Path:
    """The Python file of an output such as ur5e_ik.ik.goal_errors.c, from the root of the repository."""
    return Path(*output.stem.split(".")).with_suffix(".py")


def is_up_to_date(output: Path) -> bool:
    """Whether this Cython wrote the output, later than any change to its source or to what that cimports."""
    if not output.exists():
        return False
    with output.open(encoding="utf-8") as file:
        if f"Cython {Cython.__version__} " not in file.readline():
            return False
    sources = create_dependency_tree().all_dependencies(str(source_of(output)))
    return all(os.path.getmtime(source) < output.stat().st_mtime for source in [*sources, __file__])


def translate(output: Path, shared_module: str | None) -> bool:
    """Write one module's C or C++, or print its errors and return False."""
    Errors.LEVEL = ONLY_ERRORS
    gc.set_threshold(ALLOCATIONS_PER_COLLECTION)
    options = Main.CompilationOptions(
        Main.default_options,
        language_level=3,
        cplus=output.suffix == ".cpp",
        include_path=["."],
        output_file=str(output),
        compiler_directives=dict(DIRECTIVES),
    )
    if shared_module:
        options.shared_utility_qualified_name = shared_module
    if Main.compile_single(str(source_of(output)), options, output.stem).num_errors:
        output.unlink(missing_ok=True)
        return False
    return True


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("outputs", nargs="+", type=Path, help="files named after their modules, ending in .c or .cpp")
    parser.add_argument("--shared", help="the module that holds Cython's own utility code for all the others")
    arguments = parser.parse_args()

    stale = [output for output in arguments.outputs if not is_up_to_date(output)]
    # Half of the cores, since ROS generates its interfaces meanwhile.
    processes = max(1, min((os.cpu_count() or 1) // 2, len(stale), MAX_PROCESSES))
    with multiprocessing.Pool(processes) as pool:
        succeeded = pool.imap_unordered(partial(translate, shared_module=arguments.shared), stale)
        return 0 if all(list(succeeded)) else 1


if __name__ == "__main__":
    sys.exit(main())
