"""`ur5e_ik view`: a page that shows the arms, and moves them when asked."""

import contextlib

from ur5e_ik.ros.client.client import Client
from ur5e_ik.ros.stop_signals import stop_event
from ur5e_ik.viewer.panel import Panel
from ur5e_ik.viewer.server import serving

_UPDATE_PERIOD = 1 / 30  # s
_CONTROLLER_TIMEOUT = 1.0  # s; the page stands still while a controller is waited for
_GRID_SIDE = 4.0  # m
_GRID_CELL_SIDE = 0.25  # m


def run(namespaces: list[str], host: str, port: int) -> None:
    """Serve the page, with a panel for the controller in each namespace, until the process is told to stop."""
    interrupted = stop_event()
    with contextlib.ExitStack() as stack:
        clients = [stack.enter_context(Client(namespace, None, _CONTROLLER_TIMEOUT)) for namespace in namespaces]
        server = stack.enter_context(serving(host, port))
        server.gui.configure_theme(show_logo=False, show_share_button=False)  # sharing would open the arm to all
        server.scene.add_grid("/grid", _GRID_SIDE, _GRID_SIDE, cell_size=_GRID_CELL_SIDE)
        panels = [Panel(server, client, aims_camera=client is clients[0]) for client in clients]
        print(f"The viewer is at http://{host}:{server.get_port()}", flush=True)
        while not interrupted.wait(_UPDATE_PERIOD):
            for panel in panels:
                panel.update()
