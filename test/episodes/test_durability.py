"""A recorder that is killed, or whose disk fails, loses at most the episode in progress."""

import contextlib
import json
import os
import resource
import shutil
import subprocess
import sys

import numpy as np
import pytest

pytest.importorskip("pyarrow", reason="the episodes extra is not installed")

from episode_checks import check_dataset, numbered_image, record_jogs
from support import ROOT

from ur5e_ik import Controller, InputError
from ur5e_ik.episodes import Dataset, DatasetError

# Records into one copy of a folder after another. Each time it is killed one write, move or deletion later.
KILLED_AT_EVERY_STEP = """
import itertools, os, shutil, signal, sys
from episode_checks import record_jogs
from ur5e_ik import Controller

def kill_at(step):
    changes = itertools.count()
    def hook(event, arguments):
        if event == "open":
            is_change = arguments[2] & (os.O_WRONLY | os.O_RDWR)
        else:
            is_change = event in ("os.rename", "shutil.rmtree")
        if is_change and next(changes) == step:
            os.kill(os.getpid(), signal.SIGKILL)
    sys.addaudithook(hook)

arm = Controller()
record_jogs("warm", arm=arm)
for step in itertools.count():
    shutil.copytree("seed", f"killed/{step:03}")
    if os.fork() == 0:
        kill_at(step)
        record_jogs(f"killed/{step:03}", task="in progress", arm=arm)
        os._exit(0)
    status = os.waitstatus_to_exitcode(os.wait()[1])
    if status != -signal.SIGKILL:
        sys.exit(status)
"""


@pytest.mark.parametrize("saved", [0, 1])
def test_a_kill_at_any_step_leaves_a_sound_dataset_that_can_be_added_to(tmp_path, saved):
    arm = Controller()
    record_jogs(tmp_path / "seed", count=saved, arm=arm)
    environment = os.environ | {"PYTHONPATH": f"{ROOT / 'harness'}:{os.environ.get('PYTHONPATH', '')}"}
    subprocess.run([sys.executable, "-c", KILLED_AT_EVERY_STEP], cwd=tmp_path, env=environment, check=True, timeout=200)

    counts = []
    for folder in sorted((tmp_path / "killed").iterdir()):
        visible = check_dataset(folder, is_settled=False)
        assert visible >= saved
        assert visible == 0 or len(Dataset(folder)) == visible
        arm.record(folder, start=False).close()
        counts.append(check_dataset(folder))
        assert counts[-1] >= visible
        assert not (folder / ".ur5e_ik").exists()
        if len(counts) % 4 == 0:
            assert record_jogs(folder, arm=arm) == [counts[-1]]
            assert check_dataset(folder) == counts[-1] + 1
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
