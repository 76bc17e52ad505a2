"""The command line: argument parsing and terminal output."""

import atexit
import gc
import os
import signal
import socket
import sys
import threading
import time
from collections.abc import Callable, Sequence

from motifdask.cli.parser import build_app
from motifdask.errors import MotifdaskError
from motifdask.runs.progress import show
from motifdask.runs.run import REPORT, Run

_INTERRUPTED = 130
_PATIENCE_SECONDS = 3


def main(arguments: Sequence[str] | None = None) -> None:
    """Run one command. Whatever the user can put right ends in one message and no traceback."""
    first = threading.Lock()

    def say_interrupted() -> None:
        if first.acquire(blocking=False):
            show("Interrupted. Repeat the command to go on from here.", sys.stderr)

    if arguments is None:
        arguments = sys.argv[1:]
        _limit_wait_after_ctrl_c(say_interrupted)
    # Dask fills the cores; starting BLAS's own threads would only cost time.
    for variable in ("OPENBLAS_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"):
        os.environ.setdefault(variable, "1")
    # Searching the libraries' objects for cycles, as they load and at exit, takes a second.
    gc.set_threshold(1_000_000)
    atexit.register(gc.freeze)
    try:
        result = build_app(next((one for one in arguments if one[:1] != "-"), ""))(arguments)
    except (MotifdaskError, OSError) as error:
        show(f"Error: {error}", sys.stderr)
        sys.exit(1)
    except KeyboardInterrupt:
        say_interrupted()
        sys.exit(_INTERRUPTED)
    if isinstance(result, Run):
        show(f"{result.summary}\nReport: {result.folder.path(REPORT)}", sys.stdout)
    elif result is not None:
        show(str(result), sys.stdout)


def _limit_wait_after_ctrl_c(say: Callable[[], None]) -> None:
    """Python would wait for compiled code to return. Nothing is lost by leaving without it."""
    if threading.current_thread() is not threading.main_thread():
        return
    reader, writer = socket.socketpair()
    writer.setblocking(False)
    signal.set_wakeup_fd(writer.detach())

    def watch() -> None:
        while reader.recv(1)[0] != signal.SIGINT:
            pass
        say()
        time.sleep(_PATIENCE_SECONDS)
        os._exit(_INTERRUPTED)

    threading.Thread(target=watch, daemon=True).start()
