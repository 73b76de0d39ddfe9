"""Images and recordings for the tests of episodes, and a check of a dataset that uses none of our reader."""

import json

import av
import numpy as np
import pyarrow.parquet as pq
from support import H

from ur5e_ik import Controller


def numbered_image(number, height=32, width=48):
    """Red on the left and blue on the right, with 8 bits of `number` as white stripes, which outlast compression."""
    image = np.zeros((height, width, 3), np.uint8)
    image[:, : width // 2, 0] = 200
    image[:, width // 2 :, 2] = 200
    for bit in range(8):
        image[:8, 4 * bit : 4 * bit + 4] = 255 * (number >> bit & 1)
    return image


def number_in(image):
    return sum(int(image[2:6, 4 * bit + 1 : 4 * bit + 3].mean() > 128) << bit for bit in range(8))


def tick_of(arm):
    return round(arm.now() / arm.period)


def record_jogs(folder, count=1, ticks=5, task="jog", arm=None):
    """Short episodes with a camera, whose images show the tick's number. Returns their indices."""
    arm = arm or Controller()
    indices = []
    with arm.record(folder, task=task, cameras={"top": lambda: numbered_image(tick_of(arm))}, start=False) as recorder:
        for _ in range(count):
            arm.reset()
            recorder.start()
            arm.set_joints(H + 0.1)
            arm.sleep(ticks * arm.period)
            indices.append(recorder.save())
    return indices


def _rows(path):
    """Of a Parquet file, without the many columns of statistics."""
    with pq.ParquetFile(path) as file:
        names = [name for name in file.schema_arrow.names if not name.startswith("stats/")]
        return file.read(names, use_threads=False).to_pylist()


def check_dataset(folder, is_settled=True):
    """Hold the files to what LeRobot relies on, and return the number of episodes.

    Unless it `is_settled`, the files of one more episode may be there already.
    """
    if not (folder / "meta/info.json").exists():
        return 0
    info = json.loads((folder / "meta/info.json").read_text())
    statistics = json.loads((folder / "meta/stats.json").read_text())
    tasks = pq.read_table(folder / "meta/tasks.parquet")["task"].to_pylist()
    entries = [row for path in sorted(folder.glob("meta/episodes/*/*")) for row in _rows(path)]
    frames = [row for path in sorted(folder.glob("data/*/*")) for row in _rows(path)]
    count = info["total_episodes"]
    assert [entry["episode_index"] for entry in entries] == list(range(len(entries)))
    assert [frame["index"] for frame in frames] == list(range(len(frames)))
    assert entries[count - 1]["dataset_to_index"] == info["total_frames"]
    assert count <= len(entries) <= count + (not is_settled)
    if is_settled:
        assert len(frames) == info["total_frames"]
        assert statistics["action"]["count"] == [len(frames)]
        assert len(tasks) == info["total_tasks"]
    for entry in entries:
        own = frames[entry["dataset_from_index"] : entry["dataset_to_index"]]
        assert [frame["frame_index"] for frame in own] == list(range(entry["length"]))
        assert {(frame["episode_index"], tasks[frame["task_index"]]) for frame in own} == {
            (entry["episode_index"], *entry["tasks"])
        }
        for key in (name for name, feature in info["features"].items() if feature["dtype"] == "video"):
            place = {index: entry[f"videos/{key}/{index}"] for index in ("chunk_index", "file_index")}
            with av.open(str(folder / info["video_path"].format(video_key=key, **place))) as video:
                times = [image.time for image in video.decode(video=0)]
            assert np.allclose(times, [frame["timestamp"] for frame in own], rtol=0, atol=1e-5)
    return count
