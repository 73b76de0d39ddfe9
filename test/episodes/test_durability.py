"""A recorder that is killed, or whose disk fails, loses at most the episode in progress."""

import contextlib
import json
import os
import resource
import shutil
import signal
import subprocess
import sys

import numpy as np
import pytest

pytest.importorskip("pyarrow", reason="the episodes extra is not installed")

from episode_checks import check_dataset, numbered_image, record_jogs
from support import ROOT

from ur5e_ik import Controller, InputError
from ur5e_ik.episodes import Dataset, DatasetError

# A kill leaves what is on the disk at that moment. So this records into each of the folders `0` and `1`, and copies it
# before every write, move or deletion. It is then really killed, in a third folder.
COPIED_AT_EVERY_STEP = """
import itertools, os, shutil, signal, sys
from episode_checks import record_jogs
from ur5e_ik import Controller

steps = itertools.count()
watched = []

def copy_before_change(event, arguments):
    if event == "open":
        is_change = arguments[2] & (os.O_WRONLY | os.O_RDWR)
    else:
        is_change = event in ("os.rename", "shutil.rmtree")
    if is_change and watched:
        folder = watched.pop()  # the copy's own writes are no steps
        shutil.copytree(folder, f"killed{folder}/{next(steps):03}")
        watched.append(folder)

sys.addaudithook(copy_before_change)
arm = Controller()
for folder in "01":
    watched[:] = [folder]
    record_jogs(folder, task="in progress", arm=arm)
watched.clear()
recorder = arm.record("really")
arm.step()
recorder.save()
recorder.start()
arm.step()
os.kill(os.getpid(), signal.SIGKILL)
"""


@pytest.fixture(scope="module")
def killed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("killed")
    for saved in (0, 1):
        record_jogs(folder / str(saved), count=saved)
    environment = os.environ | {"PYTHONPATH": f"{ROOT / 'harness'}:{os.environ.get('PYTHONPATH', '')}"}
    ended = subprocess.run([sys.executable, "-c", COPIED_AT_EVERY_STEP], cwd=folder, env=environment, timeout=200)
    assert ended.returncode == -signal.SIGKILL
    return folder


def test_a_killed_recorder_frees_its_folder_and_its_loss_is_told(killed, caplog):
    Controller().record(killed / "really", start=False).close()
    assert "was killed, and lost its last episode" in caplog.text
    assert check_dataset(killed / "really") == 1


@pytest.mark.parametrize("saved", [0, 1])
def test_a_kill_at_any_step_leaves_a_sound_dataset_that_can_be_added_to(killed, saved):
    arm = Controller()
    known_counts = {}

    def checked_count(folder, is_settled=True):
        """Many steps leave a reader the very same bytes, which need one check."""
        files = sorted(path for path in folder.glob("[!.]*/**/*") if path.is_file())
        key = (is_settled, *((path.relative_to(folder), path.read_bytes()) for path in files))
        if key not in known_counts:
            known_counts[key] = check_dataset(folder, is_settled)
            assert known_counts[key] == 0 or len(Dataset(folder)) == known_counts[key]
        return known_counts[key]

    counts = []
    for folder in [*sorted((killed / f"killed{saved}").iterdir()), killed / str(saved)]:
        visible = checked_count(folder, is_settled=False)
        assert visible >= saved
        arm.record(folder, start=False).close()
        counts.append(checked_count(folder))
        assert counts[-1] >= visible
        assert not (folder / ".ur5e_ik").exists()
        if len(counts) % 4 == 0:
            assert record_jogs(folder, arm=arm) == [counts[-1]]
            assert checked_count(folder) == counts[-1] + 1
    # The episode is lost up to one step, and whole from there on.
    assert counts == sorted(counts)
    assert min(counts.count(saved), counts.count(saved + 1)) >= 7


@contextlib.contextmanager
def files_limited_to(size):
    """As a full disk does, this fails a write midway, and binds root too."""
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


def test_a_save_that_finds_no_room_can_be_tried_again(tmp_path):
    record_jogs(tmp_path)
    arm = Controller()
    with arm.record(tmp_path, cameras={"top": lambda: numbered_image(0)}) as recorder:
        arm.sleep(0.2)
        with pytest.raises(DatasetError, match="cannot be written: File too large"), files_limited_to(10_000):
            recorder.save()
        assert check_dataset(tmp_path) == 1
        assert recorder.save() == 1
    assert check_dataset(tmp_path) == 2
    assert Dataset(tmp_path).lengths == [5, 10]


def test_a_video_that_finds_no_room_loses_only_its_episode(tmp_path):
    noise = np.random.default_rng(0)
    arm = Controller()
    with arm.record(tmp_path, cameras={"top": lambda: noise.integers(0, 256, (64, 64, 3), np.uint8)}) as recorder:
        arm.sleep(0.1)
        recorder.save()
        with pytest.raises(DatasetError, match=r"lost.*'top'.*File too large"), files_limited_to(10_000):
            recorder.start()
            arm.move_l([0, 0, 0.1], relative=True)
            recorder.save()
        recorder.start()
        arm.sleep(0.1)
    assert check_dataset(tmp_path) == 2


def test_a_folder_that_cannot_be_written_is_refused_at_once(tmp_path):
    (tmp_path / "file").write_text("mine")
    for folder in (tmp_path / "file", tmp_path / "file" / "demos"):
        with pytest.raises(DatasetError, match="cannot be written"):
            Controller().record(folder)
    assert (tmp_path / "file").read_text() == "mine"
    with pytest.raises(InputError, match="not the path of a folder"):
        Controller().record(None)
    if os.geteuid() != 0:
        (tmp_path / "locked").mkdir(0o555)
        with pytest.raises(DatasetError, match="Permission denied"):
            Controller().record(tmp_path / "locked")


def test_a_damaged_dataset_gets_an_error_that_names_the_file(tmp_path):
    record_jogs(tmp_path / "sound")
    for number, name in enumerate(["info.json", "episodes/*/*.parquet", "data/*/*.parquet", "*.mp4"]):
        for damage in (os.remove, lambda path: os.truncate(path, 300)):
            folder = shutil.copytree(tmp_path / "sound", tmp_path / f"damaged{number}", dirs_exist_ok=True)
            damage(next(folder.rglob(name)))
            with pytest.raises(DatasetError, match=f"damaged{number}"):
                Dataset(folder)[0].images("top")
    with pytest.raises(InputError, match="has 1 episodes"):
        Dataset(tmp_path / "sound")[1]


@pytest.mark.parametrize(("version", "cause"), [(2, "update ur5e_ik"), (None, "did not record")])
def test_a_newer_or_foreign_dataset_is_not_added_to(tmp_path, version, cause):
    record_jogs(tmp_path)
    info = json.loads((tmp_path / "meta/info.json").read_text())
    info["features"]["action"]["info"] = {"ur5e_ik.version": version}
    (tmp_path / "meta/info.json").write_text(json.dumps(info))
    with pytest.raises(DatasetError, match=cause):
        record_jogs(tmp_path)
