"""`ur5e_ik view`: serves the pendant's page, for one controller or several."""

import contextlib
import os
import threading
from concurrent.futures import ThreadPoolExecutor

from ur5e_ik.planning.planner_process import PlannerProcess
from ur5e_ik.ros.client.client import Client
from ur5e_ik.ros.stop_signals import stop_event
from ur5e_ik.viewer.page.arm_panel import ArmPanel
from ur5e_ik.viewer.page.page import Page
from ur5e_ik.viewer.pendant.folder import MAX_UPLOAD, Folder
from ur5e_ik.viewer.pendant.pendant import Pendant
from ur5e_ik.viewer.server import address_of, serving

_ARM_PERIOD = 1 / 30  # s between two updates of an arm, which must be well within the controller's twist_timeout
_PAGE_PERIOD = 0.1  # s
_CONTROLLER_TIMEOUT = 3.0  # s
_CLOSED = "The pendant was closed. Start it again with: ur5e_ik view"
_ENDED_WITH_CONTROLLER = "The controller is gone, and the pendant has ended with it."


def run(namespaces: list[str], host: str, port: int, folder: str = ".", parent: int | None = None) -> None:
    """Serve the page until the process is told to stop, or its `parent`, by its process id, has ended.

    Programs, cells and meshes are kept in `folder`.
    """
    files = Folder(folder)
    ending = stop_event()
    with contextlib.ExitStack() as stack:
        # Previews are planned in a process of their own, so that no search can hold up Stop.
        planner = stack.enter_context(contextlib.closing(PlannerProcess(for_dry_runs=True)))
        pendants = {}
        for namespace in dict.fromkeys(namespaces):
            client = stack.enter_context(Client(namespace, None, _CONTROLLER_TIMEOUT))
            pendants[namespace] = Pendant(client, files, planner, client.namespace)
        # One byte too many gets through, for the pendant to say that the file is too large.
        server = stack.enter_context(serving(host, port, max_upload=MAX_UPLOAD + 1))
        page = Page(server, pendants)
        print(f"The pendant is at {address_of(server)}", flush=True)
        with ThreadPoolExecutor(len(pendants)) as threads:
            loops = [threads.submit(_keep_updating, panel, ending) for panel in page.panels]
            try:
                while not ending.wait(_PAGE_PERIOD) and parent in (None, os.getppid()):
                    page.update()
            finally:
                ending.set()
                page.say_farewell(_CLOSED if parent is None else _ENDED_WITH_CONTROLLER)
        for loop in loops:
            loop.result()


def _keep_updating(panel: ArmPanel, ending: threading.Event) -> None:
    try:
        while not ending.wait(_ARM_PERIOD):
            panel.update()
    finally:
        ending.set()
        panel.pendant.close()
