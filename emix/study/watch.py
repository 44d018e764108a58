"""Print a study's progress while Snakemake runs it."""

import signal
import sys
import threading
from collections.abc import Callable
from types import FrameType

FIRST_SECONDS = 20.0
LONGEST_SECONDS = 600.0
SLOWING = 1.05  # a study that lasts days should not fill its log


class Watch:
    def __init__(self, describe: Callable[[], str]) -> None:
        self.describe = describe
        self.interrupted = False
        self._stopped = threading.Event()

    def start(self) -> None:
        # Snakemake calls its error handler for Ctrl-C too, and does not say which it was.
        for number in (signal.SIGINT, signal.SIGTERM):
            if callable(handler := signal.getsignal(number)):
                signal.signal(number, self._noting(handler))
        threading.Thread(target=self._print_until_stopped, daemon=True).start()

    def stop(self) -> None:
        self._stopped.set()

    def _noting(self, handler: Callable[[int, FrameType | None], object]) -> Callable[..., None]:
        def note(number: int, frame: FrameType | None) -> None:
            self.interrupted = True
            handler(number, frame)

        return note

    def _print_until_stopped(self) -> None:
        pause, shown = FIRST_SECONDS, ""
        while True:
            if (line := self.describe()) != shown:
                print(f"==> {line}", file=sys.stderr, flush=True)
                shown = line
            if self._stopped.wait(pause):
                return
            pause = min(pause * SLOWING, LONGEST_SECONDS)
