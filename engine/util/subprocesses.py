"""Fills a cache folder in another process, which takes its libraries' memory away with it."""

import json
import os
import pickle
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from subprocess import DEVNULL, PIPE, Popen
from tempfile import TemporaryFile
from typing import IO, cast

from . import progress
from .errors import DamagemapError, describe
from .gc_tuning import infrequent_gc

Build = Callable[[Path], object]

# Not multiprocessing, which would run the user's own script again.
_SCRIPT = f"import sys; sys.path[:] = sys.argv[1:]; from {__name__} import _serve; _serve()"
_NOT_IMPORTABLE = 3


def in_subprocess(build: Build) -> Build:
    """For `cached`. A function that another process cannot import runs in this one."""

    def run(folder: Path) -> None:
        if not _ran_in_subprocess(build, folder):
            build(folder)

    return run


def _ran_in_subprocess(build: Build, folder: Path) -> bool:
    with TemporaryFile() as job:
        try:
            pickle.dump((build, folder), job)
        except (pickle.PicklingError, AttributeError, TypeError):
            return False
        job.seek(0)
        command = [sys.executable, "-P", "-c", _SCRIPT, *sys.path]
        with Popen(command, stdin=job, stdout=PIPE, stderr=DEVNULL) as child:
            try:
                _relay(cast(IO[bytes], child.stdout))
            except BaseException:
                child.kill()
                raise
    if child.returncode not in (0, _NOT_IMPORTABLE):
        raise DamagemapError(
            f"The process that prepares it ended with status {child.returncode}. "
            "It may have run out of memory."
        )
    return child.returncode == 0


def _relay(messages: IO[bytes]) -> None:
    """Show the child's steps as our own, and raise its error."""
    with ExitStack() as shown:
        for line in messages:
            match json.loads(line):
                case ["start", step]:
                    show = shown.enter_context(progress.setup_step(step))
                case ["progress", done, total]:
                    show(done, total)
                case ["end"]:
                    shown.close()
                case ["error", cause]:
                    raise DamagemapError(cause)


@infrequent_gc()
def _serve() -> None:
    messages = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(2, 1)

    def send(*message: object) -> None:
        messages.write(json.dumps(message) + "\n")

    @contextmanager
    def display(step: str) -> Iterator[progress.Progress]:
        send("start", step)
        yield lambda _step, done, total: send("progress", done, total)
        send("end")

    progress.setup_display = display
    try:
        build, folder = pickle.load(sys.stdin.buffer)
    except (ImportError, AttributeError):
        sys.exit(_NOT_IMPORTABLE)
    try:
        build(folder)
    except Exception as error:
        send("error", describe(error))
