"""A program as the text of its file. Edits keep what the pendant cannot write itself, such as loops and comments."""

from collections.abc import Callable, Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from ruamel.yaml.comments import CommentedMap, CommentedSeq

from ur5e_ik.errors import ConfigError
from ur5e_ik.formats.files import meaning_of, parse_yaml
from ur5e_ik.formats.yaml_editing import edited_text, load_for_editing, on_one_line
from ur5e_ik.motion.points import Point, in_degrees, read_points
from ur5e_ik.motion.program_format import VERSION, read_top_level, set_newest_version
from ur5e_ik.motion.written_steps import with_place
from ur5e_ik.viewer.pendant.step_forms import step_in_words

EMPTY = f"version: {VERSION}\ndegrees: true\n"
_DECIMALS = 6  # a micrometre


class ProgramText:
    """It never changes: an edit gives a new one. Raises ConfigError unless the top level and the points are valid.

    Attributes:
        points: By name, in m and rad.
        steps: The entries under `steps`, as they are written. A loop is one.
        degrees: Whether the angles in those are in degrees.
    """

    def __init__(self, text: str, file: Path) -> None:
        """`file` is what messages call it, and where the files that it names are found from."""
        self.text = text
        self._file = file
        content = parse_yaml(text, file.name, ConfigError)
        with with_place(file.name):
            top_level = read_top_level({} if content is None else content)
        self.points, _ = read_points(file, top_level, None)
        self.steps: list[Any] = top_level.get("steps", [])
        self.degrees: bool = top_level.get("degrees", False)

    @cached_property
    def steps_in_words(self) -> list[str]:
        return [step_in_words(step, self.degrees) for step in self.steps]

    def with_point(self, name: str, point: Point | None) -> "ProgramText":
        """With a point added or replaced, or for None removed."""

        def edit(content: CommentedMap) -> None:
            if not isinstance(content.get("points"), dict):
                # The points of another file become the program's own, since other programs may share that file.
                own = CommentedMap({key: self._written(value) for key, value in self.points.items()})
                content.pop("points", None)
                content.insert(list(content).index("steps") if "steps" in content else len(content), "points", own)
            points = content["points"]
            points.fa.set_block_style()
            # By its place, since the editor takes a name such as 1.10 for a number.
            key = list(points)[list(self.points).index(name)] if name in self.points else name
            if point is None:
                del points[key]
            else:
                points[key] = self._written(point)

        return self._edited(edit)

    def with_step(self, index: int, kind: str, fields: Any) -> "ProgramText":
        """With a new step, which gets this index."""
        return self._with_steps(lambda steps: steps.insert(index, CommentedMap({kind: on_one_line(fields)})))

    def without_step(self, index: int) -> "ProgramText":
        return self._with_steps(lambda steps: steps.pop(index))

    def with_step_moved(self, index: int, new_index: int) -> "ProgramText":
        def move(steps: CommentedSeq) -> None:
            comment = steps.ca.items.get(index)
            steps.insert(new_index, steps.pop(index))
            if comment is not None:
                steps.ca.items[new_index] = comment

        return self._with_steps(move)

    def steps_using(self, point: str) -> list[int]:
        """The indices of the steps that name a point."""
        return [index for index, step in enumerate(self.steps) if point in _points_named(step)]

    def step_at_line(self, line: int) -> int:
        """The index of the step that holds this line, counted from 1."""
        return sum(getattr(step, "line", 0) <= line for step in self.steps) - 1

    def _written(self, point: Point) -> Any:
        written = in_degrees(point) if self.degrees else dict(point)
        for field in written.keys() - {"frame"}:
            written[field] = np.round(written[field], _DECIMALS).tolist()
        return on_one_line(written)

    def _with_steps(self, change: Callable[[CommentedSeq], object]) -> "ProgramText":
        def edit(content: CommentedMap) -> None:
            steps = content.setdefault("steps", CommentedSeq())
            steps.fa.set_block_style()  # a line for each, by which the running one is known
            change(steps)

        return self._edited(edit)

    def _edited(self, edit: Callable[[CommentedMap], None]) -> "ProgramText":
        content = load_for_editing(self.text, self._file.name) or CommentedMap()
        if isinstance(content, list):  # the steps alone
            content = CommentedMap(steps=content)
        set_newest_version(content)
        edit(content)
        return ProgramText(edited_text(content), self._file)


def _points_named(written: Any) -> Iterator[str]:
    """The names of the points in a step, or in the steps of a loop."""
    if isinstance(written, list):
        for entry in written:
            yield from _points_named(entry)
    elif isinstance(written, dict):
        for field, value in written.items():
            if isinstance(value, str) and field in ("point", "via", "move_j", "move_l"):
                yield value
            else:
                yield from _points_named(meaning_of(value))
