"""`ur5e_ik episodes`: lists what a dataset holds."""

from argparse import Namespace

from ur5e_ik.cli.output import Answer
from ur5e_ik.episodes import Dataset
from ur5e_ik.formats.printable import printable


def episodes(options: Namespace) -> Answer:
    """The dataset's rate and features, and each episode's length and task."""
    dataset = Dataset(options.folder)
    listed = [
        {"index": index, "frames": length, "seconds": length / dataset.fps, "task": task}
        for index, (length, task) in enumerate(zip(dataset.lengths, dataset.tasks, strict=True))
    ]
    lines = [f"{len(dataset)} episodes, with {sum(dataset.lengths)} frames at {dataset.fps:g} a second"]
    for name, feature in dataset.features.items():
        if feature["dtype"] == "video":
            lines.append(printable(f"{name}: {' x '.join(map(str, feature['shape']))}"))
    lines += [printable(f"{each['index']:5} {each['seconds']:8.2f} s  {each['task']}") for each in listed]
    return Answer({"fps": dataset.fps, "features": dataset.features, "episodes": listed}, "\n".join(lines))
