"""One progress bar, which leaves the terminal between stages so that a question can be asked."""

from typing import Self

from rich.console import Console
from rich.progress import Progress


class Bar:
    def __init__(self) -> None:
        console = Console(stderr=True)
        self._bars = Progress(console=console, transient=True, disable=not console.is_terminal)
        self._task = self._bars.add_task("")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stop()

    def show(self, stage: str, done: int, total: int | None) -> None:
        if done == total:
            self._stop()
        else:
            self._bars.update(self._task, description=stage, completed=done, total=total)
            self._bars.start()

    def _stop(self) -> None:
        if self._bars.live.is_started:
            self._bars.stop()
