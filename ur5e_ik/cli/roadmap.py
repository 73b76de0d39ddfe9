"""`ur5e_ik roadmap`: builds the roadmap of a cell, for its programs' points and for its free space."""

import dataclasses
import os
from argparse import Namespace
from pathlib import Path

import numpy as np

from ur5e_ik.cli.options import cell_from
from ur5e_ik.cli.output import Answer, format_table, warn
from ur5e_ik.cli.progress import progress_bar
from ur5e_ik.cli.subcommands import ROADMAP_COVERAGE
from ur5e_ik.errors import InputError, MoveError
from ur5e_ik.motion.moves import MoveJ, State
from ur5e_ik.motion.program import read_program
from ur5e_ik.planning.convex.roadmap import DEFAULT_MAX_REGIONS, Roadmap
from ur5e_ik.planning.convex.roadmap_file import read_roadmap
from ur5e_ik.planning.pipeline import plan
from ur5e_ik.scene.scene import scene_of
from ur5e_ik.scene.workcell import Workcell

_SAME_JOINTS = 1e-6  # rad


def roadmap(options: Namespace) -> Answer:
    """Build it, with a progress bar on a terminal, and save it."""
    _check_target(options.file)
    cell = cell_from(options)
    cell = cell.updated(dataclasses.replace(cell.settings, roadmap=""))  # an older one must not choose the paths
    points = [cell.initial_joints()]
    violation = cell.keep_outs.violation(points[0])
    if violation:
        code, description = violation
        raise MoveError(code, f"at initial_joints, where the roadmap begins, {description}")
    pairs = set()
    for program in options.program:
        for ends in _ends_of_searches(cell, program, options):
            first, second = sorted(_index_of(q, points) for q in ends)
            pairs.add((first, second))
    default_coverage = 0.0 if options.program else ROADMAP_COVERAGE

    with progress_bar(options) as bar:
        task = bar.add_task("starting", total=1.0)
        built = Roadmap.build(
            scene_of(cell),
            points,
            pairs=sorted(pairs),
            coverage=default_coverage if options.coverage is None else options.coverage,
            max_regions=DEFAULT_MAX_REGIONS if options.max_regions is None else options.max_regions,
            seed=options.seed,
            progress=lambda fraction, words: bar.update(task, completed=fraction, description=words),
        )
    built.save(options.file)

    assert built.coverage is not None
    fields = {"file": str(options.file), "regions": len(built.regions), "moves": len(pairs), "coverage": built.coverage}
    table = format_table({**fields, "coverage": f"{100 * built.coverage:.0f} % of the free space within half a turn"})
    return Answer(fields, f"{table}\na controller uses it if its parameter roadmap names this file")


def _check_target(path: Path) -> None:
    """Before the work, and so that a slip of the hand never overwrites a program or a configuration."""
    expanded = Path(os.path.expanduser(path))
    if not expanded.parent.is_dir():
        raise InputError(f"{path}: cannot be written: there is no such folder")
    if expanded.exists():
        try:
            read_roadmap(path)
        except InputError:
            raise InputError(f"{path}: exists, and is no roadmap; name another file, or remove it") from None


def _ends_of_searches(cell: Workcell, program_file: Path, options: Namespace) -> list[np.ndarray]:
    """For each step of a program that has `plan_around`, the joints at its start and at its end, as two rows."""
    program = read_program(program_file, cell)
    trajectory = plan(cell, State(cell.initial_joints()), program.moves, repeatable=True)
    ends = [context[0] for context in trajectory.step_contexts] + [trajectory.position(trajectory.duration)]
    found = []
    for index, move in enumerate(program.moves):
        if not isinstance(move, MoveJ) or not move.plan_around or move.max_tilt:
            continue
        rows = np.array(ends[index : index + 2])
        if _has_way(cell, rows, move):
            found.append(rows)
        else:
            warn(
                options,
                [f"{program.origins[index]}: is left out, since it has no way with the first tool and obstacles"],
            )
    if not found:
        warn(options, [f"{program_file}: has no move_j with plan_around, and only those use a roadmap"])
    return found


def _has_way(cell: Workcell, ends: np.ndarray, move: MoveJ) -> bool:
    """Whether two rows of joints are joined in the cell as it starts. The step itself may have had another tool."""
    if not cell.keep_outs.are_free(ends).all():
        return False
    search = MoveJ(ends[1], plan_around=True, planning_time=move.planning_time)
    try:
        plan(cell, State(ends[0]), [search], repeatable=True)
    except MoveError:
        return False
    return True


def _index_of(q: np.ndarray, points: list[np.ndarray]) -> int:
    """Of these joints among the points, to which they are added if they are new."""
    for index, point in enumerate(points):
        if np.abs(point - q).max() < _SAME_JOINTS:
            return index
    points.append(q)
    return len(points) - 1
