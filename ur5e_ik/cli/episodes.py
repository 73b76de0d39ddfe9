"""`ur5e_ik record-episodes` and `ur5e_ik replay`, with a running controller."""

import contextlib
import sys
import time
from argparse import Namespace

from ur5e_ik.cli.live import connect
from ur5e_ik.cli.options import seconds_from
from ur5e_ik.cli.output import Answer, tell
from ur5e_ik.episodes import Dataset, Recorder
from ur5e_ik.errors import Code, InputError

_POLL_PERIOD = 0.02  # s
_DISCARD_KEY = "d"
_QUIT_KEY = "q"


def record(options: Namespace) -> Answer:
    """Record one episode, for --seconds or until Ctrl-C; or with --interactive, as many as the user starts."""
    seconds = seconds_from(options)
    cameras = _cameras(options.camera or [])
    with connect(options) as arm:
        recorder = arm.record(
            options.folder, task=options.task, fps=options.fps, action=options.action, cameras=cameras, start=False
        )
    with recorder:
        earlier_count = recorder.episode_count
        is_whole = True
        with contextlib.suppress(KeyboardInterrupt):  # leaving the recorder's block saves the episode in progress
            if options.interactive:
                _record_by_keys(recorder)
            else:
                is_whole = _record_for(recorder, seconds)
    saved = list(range(earlier_count, recorder.episode_count))
    text = f"saved {len(saved)} of the {recorder.episode_count} episodes in {options.folder}"
    if not is_whole:
        text += ", but it was cut short"
    return Answer({"episodes": saved, "folder": str(options.folder), "message": text}, text, is_whole)


def replay(options: Namespace) -> Answer:
    """Move to an episode's start, and play it."""
    episode = Dataset(options.folder)[options.episode]
    with connect(options) as arm:
        arm.replay(episode, speed_scale=options.speed_scale, gripper=not options.no_gripper)
    text = f"played episode {episode.index}"
    return Answer({"error_code": int(Code.SUCCESS), "message": text}, text)


def _cameras(assignments: list[str]) -> dict[str, str]:
    """Topics by their cameras' names, from words such as wrist=/camera/image_raw."""
    cameras = {}
    for assignment in assignments:
        name, _, topic = assignment.partition("=")
        if not topic or name in cameras:
            raise InputError(f"--camera takes NAME=TOPIC, with each name once, not '{assignment:.100}'")
        cameras[name] = topic
    return cameras


def _record_for(recorder: Recorder, seconds: float) -> bool:
    """Returns whether the episode lasted so long on the controller's clock, and did not end by itself."""
    recorder.start()
    tell("recording; Ctrl-C saves the episode and ends")
    while recorder.is_recording and recorder.frame_count < seconds * recorder.fps:
        time.sleep(_POLL_PERIOD)
    return recorder.is_recording


def _record_by_keys(recorder: Recorder) -> None:
    while _ask(f"Enter starts episode {recorder.episode_count}; {_QUIT_KEY} and Enter ends") != _QUIT_KEY:
        recorder.start()
        answer = _ask(f"recording; Enter saves, {_DISCARD_KEY} and Enter discards")
        if answer == _DISCARD_KEY:
            recorder.discard()
            tell("discarded")
        else:
            tell(f"saved episode {recorder.save()}")
        if answer == _QUIT_KEY:
            return


def _ask(prompt: str) -> str:
    """The line that the user types. The end of the input counts as asking to end."""
    tell(prompt)
    line = sys.stdin.readline()
    return line.strip().lower() if line else _QUIT_KEY
