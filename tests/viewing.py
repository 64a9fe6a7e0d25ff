"""Run `hookmem ui` as a user does."""

import subprocess
from contextlib import contextmanager
from urllib.parse import urlsplit

import httpx


class Viewer:
    def __init__(self, process):
        self.process = process
        self.url = process.stdout.readline().strip()
        parts = urlsplit(self.url)
        self.port, self.origin = parts.port, f"http://{parts.netloc}"
        self.token = parts.query.removeprefix("token=")
        self.client = httpx.Client(base_url=self.origin, trust_env=False, timeout=60)

    def get(self, path, **fields):
        return self.client.get(path, params={"token": self.token, **fields})

    def post(self, path, headers=None, **fields):
        headers = {"Origin": self.origin} if headers is None else headers
        return self.client.post(path, params={"token": self.token}, data=fields, headers=headers)


@contextmanager
def viewing(command, *options):
    arguments = [*command, "ui", *map(str, options)]
    pipe = subprocess.PIPE
    with subprocess.Popen(arguments, stdout=pipe, stderr=pipe, text=True) as process:
        try:
            viewer = Viewer(process)
            with viewer.client:
                yield viewer
        finally:
            process.kill()
