"""`ur5e_ik check` of a program: plans all of it, and tells its cycle time."""

from argparse import Namespace
from collections import Counter
from typing import Any

from ur5e_ik.cli.options import cell_from
from ur5e_ik.cli.output import Answer, warn, warnings_added_to_errors, with_count_of
from ur5e_ik.formats.printable import printable
from ur5e_ik.motion.moves import State
from ur5e_ik.motion.points import load_points
from ur5e_ik.motion.program import Program, read_program
from ur5e_ik.planning.cycle_time import Circumstances, step_durations
from ur5e_ik.planning.pipeline import plan
from ur5e_ik.planning.roadmap_checks import roadmap_warnings
from ur5e_ik.scene.plausibility import summarised

_STEPS_LISTED = 5


def check_program(options: Namespace, content: Any) -> Answer:
    """Plan the whole program from the workcell's initial joints. `content` is the file's."""
    if isinstance(content, dict) and "points" in content and "steps" not in content:
        names = list(load_points(options.file))
        return Answer({"points": names}, f"{options.file}: {len(names)} points, and no steps")
    with warnings_added_to_errors(options):
        cell = cell_from(options)
        warn(options, roadmap_warnings(cell))
        program = read_program(options.file, cell)
        warn(options, summarised(program.warnings))
        trajectory = plan(cell, State(cell.initial_joints()), program.moves)
    warn(options, summarised(trajectory.remarks))
    durations = step_durations(cell.settings, program.moves, trajectory, Circumstances())
    fields: dict[str, Any] = {"steps": len(durations), "duration": sum(durations), "step_durations": durations}

    headline = f"{options.file}: {len(durations)} steps, {sum(durations):.2f} s from initial_joints"
    if options.warnings:
        headline += f", {with_count_of(options.warnings)}"
    arm = "a robot" if cell.settings.has_robot() else "an arm without a robot, as the parameter output has it"
    lines = [headline, f"that is the cycle time of {arm}; the longest steps are", *_longest(program, durations)]
    if options.plot is not None:
        from ur5e_ik.cli.path_plot import plot_path  # matplotlib takes a second to import

        fields["plot"] = str(plot_path(options.plot, cell, program.moves, trajectory))
        lines.append(f"wrote {fields['plot']}")
    return Answer({**fields, "warnings": options.warnings}, "\n".join(lines))


def _longest(program: Program, durations: list[float]) -> list[str]:
    """A line for each of the file's steps that take longest, with all their rounds."""
    totals: dict[str, float] = {}
    for origin, duration in zip(program.origins, durations, strict=True):
        totals[origin] = totals.get(origin, 0.0) + duration
    rounds = Counter(program.origins)
    lines = []
    for origin in sorted(totals, key=totals.__getitem__, reverse=True)[:_STEPS_LISTED]:
        times = f", {rounds[origin]} times" if rounds[origin] > 1 else ""
        lines.append(f"{totals[origin]:9.2f} s  {printable(origin)}{times}")
    return lines
