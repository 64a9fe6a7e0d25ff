"""One inotify instance and two threads, however many paths there are.

This is the layer below watchdog's Observer, which starts a thread for each path, cannot wait
for a missing one, watches all of `node_modules`, and only logs it when watches run out.
"""

import errno
import logging
import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from watchdog.observers.inotify_c import CallbackId, InotifyEvent, InotifyFD, Mask, WatchDescriptor
from watchdog.observers.inotify_c import InotifyConstants as Flags

_NAMES = Flags.IN_CREATE | Flags.IN_DELETE | Flags.IN_MOVE | Flags.IN_ATTRIB
_ITSELF = Flags.IN_MOVE_SELF | Flags.IN_DELETE_SELF
_UNREACHABLE = (errno.ENOENT, errno.ENOTDIR, errno.ELOOP, errno.ENAMETOOLONG)
_DENIED = WatchDescriptor(-1)  # watchdog's answer where permission is denied


@dataclass(slots=True)
class Watch:
    """One watched path, in the shape that watchdog calls back."""

    reader: "Reader"
    path: Path
    sees_edits: bool
    descriptor: WatchDescriptor = _DENIED

    def on_event(self, event: InotifyEvent) -> None:
        self.reader.handle(self, event)

    def on_watch_deleted(self, wd: WatchDescriptor) -> None:
        if self.reader.should_keep_running():
            self.reader.handle(self, None)

    def on_queue_overflow(self) -> None:
        """`on_events_lost` always follows."""

    def on_events_lost(self) -> None:
        self.reader.lost()


class Reader(InotifyFD):
    """Says when it dies, so that nothing has to check on it."""

    def __init__(
        self, handle: Callable[[Watch, InotifyEvent | None], None], lost: Callable[[], None]
    ) -> None:
        super().__init__()
        self.handle = handle
        self.lost = lost

    def add(self, path: Path, sees_edits: bool) -> Watch | None:
        """None if nothing readable is there. Raises OSError at the system's limit."""
        if not self.should_keep_running():
            return None
        watch = Watch(self, path, sees_edits)
        # Two paths can lead to one folder, and the second must not narrow the first one's watch.
        mask = Mask(_NAMES | _ITSELF | Flags.IN_MASK_ADD | (Flags.IN_MODIFY if sees_edits else 0))
        try:
            watch.descriptor = self.add_callback(os.fsencode(path), mask, watch, _id_of(watch))
        except OSError as error:
            if error.errno in _UNREACHABLE:
                return None
            raise
        if watch.descriptor == _DENIED:
            self.remove(watch)
            return None
        return watch

    def remove(self, watch: Watch) -> None:
        self.remove_callbacks([(watch.descriptor, _id_of(watch))])

    def run(self) -> None:
        try:
            super().run()
        except Exception:
            logging.getLogger(__name__).exception("Reading file events failed.")
            self.lost()
        finally:
            self.stop()
            if self._is_reading:  # watchdog leaves the instance open unless a read ended well
                self._close_resources()


def _id_of(watch: Watch) -> CallbackId:
    return CallbackId(id(watch))
