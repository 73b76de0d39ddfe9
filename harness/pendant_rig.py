"""The pendant's logic on a `Controller` in simulated time, with no page."""

import numpy as np

from ur5e_ik import Controller
from ur5e_ik.planning.plan_runner import InlinePlanRunner
from ur5e_ik.viewer.pendant.folder import Folder
from ur5e_ik.viewer.pendant.pendant import Pendant


class Arm(Controller):
    is_connected = True


class PendantRig(Pendant):
    def __init__(self, folder, config=None, **parameters):
        self.arm = Arm(config, **parameters)
        super().__init__(self.arm, Folder(folder), InlinePlanRunner(), "/", self.arm.now, lambda work: work())
        self.update()

    def do(self, action, *arguments, **options):
        """As a click does it. Returns the notice's text, if there is one."""
        self.submit(lambda: action(*arguments, **options))
        self.update()
        return self.said

    def consent(self, consents=True):
        assert self.session.question is not None
        self.submit(lambda: self.answer(consents=consents), quietly=True)
        self.update()

    @property
    def said(self):
        return self.session.notice and self.session.notice.text

    @property
    def tone(self):
        return self.session.notice and self.session.notice.tone.value

    def run(self, seconds, each_time=lambda: None):
        for _ in range(round(seconds / 0.04)):
            each_time()
            self.update()
            self.arm.sleep(0.04)
        self.update()

    def settle(self):
        """Until the arm has stood still for a while, with no goal under way."""
        for _ in range(200):
            before = self.arm.joints
            self.run(0.2)
            if np.abs(self.arm.joints - before).max() < 1e-6 and self.headline.state not in ("moving", "planning"):
                return
        raise AssertionError(self.headline)

    def drag_by(self, shift):
        """The whole gesture. Returns where the handle was left."""
        pose = self.target.handle_pose().copy()
        pose[:3, 3] += shift
        self.do(self.target.grab)
        for action in (lambda: self.target.drag(pose), self.target.release):
            self.submit(action, quietly=True)
        self.update()
        return pose
