"""Run the viewer until a signal stops it."""

import socket

import uvicorn

from hook_plugin.home import Home
from hook_plugin.store.places import Place
from hook_plugin.viewer.address import Address
from hook_plugin.viewer.app import build_app
from hook_plugin.viewer.guard import Guard
from hook_plugin.viewer.visit import Site


def serve(listener: socket.socket, address: Address, home: Home, start: Place) -> None:
    config = uvicorn.Config(
        Guard(build_app(Site(home, start, address.token)), address),
        access_log=False,  # every URL has the token
        log_level="error",
        lifespan="off",
        ws="none",
        proxy_headers=False,
        server_header=False,
    )
    uvicorn.Server(config).run([listener])
