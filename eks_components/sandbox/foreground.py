"""Run the user's command in a sandbox, on the user's terminal."""

import ctypes
import os
import shutil
import signal
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import psutil

from eks_components.sandbox.processes import end_families
from eks_components.sandbox.session import Sandbox

_PR_SET_CHILD_SUBREAPER = 36
_SIGNALLED = 128
# A start-up file could put the user's real AWS settings, or their own `pulumi`, back.
_NO_STARTUP_FILES = {"bash": ["--noprofile", "--norc"], "zsh": ["--no-rcs"], "fish": ["--no-config"]}


def shell() -> list[str]:
    program = shutil.which(os.environ.get("SHELL") or "bash") or "/bin/sh"
    return [program, *_NO_STARTUP_FILES.get(Path(program).name, [])]


@contextmanager
def leaving_no_process() -> Iterator[None]:
    """Unwind on a signal that would end us, and end whatever was left running in the background."""
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) is not signal.SIG_IGN:
            signal.signal(number, _exit_on_signal)
    with suppress(AttributeError, OSError, TypeError):  # Not Linux, which the sandbox will point out.
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)  # Orphans become our children.
    try:
        yield
    finally:
        if orphans := [child.pid for child in psutil.Process().children()]:
            end_families(orphans)


def _exit_on_signal(number: int, _: object) -> None:
    raise SystemExit(_SIGNALLED + number)


def run(sandbox: Sandbox, argv: Sequence[str]) -> int:
    """The command's exit code, as a shell would report it."""
    on_terminal = _owns_terminal()
    child = sandbox.supervisor.start(argv, foreground=on_terminal, env=sandbox.env | {"PS1": "(sandbox) $ "})
    # Ctrl-C is the command's to answer: Pulumi finishes its steps first, and a shell stays.
    previous = signal.signal(signal.SIGINT, lambda *_: _interrupt(child, on_terminal))
    try:
        code = child.wait()
    finally:
        signal.signal(signal.SIGINT, previous)
    return code if code >= 0 else _SIGNALLED - code


def _interrupt(child: subprocess.Popen[Any], on_terminal: bool) -> None:
    if not on_terminal:  # A terminal has sent it to the command already.
        with suppress(ProcessLookupError):
            os.killpg(child.pid, signal.SIGINT)


def _owns_terminal() -> bool:
    try:
        with Path("/dev/tty").open("rb", buffering=0) as terminal:
            return os.tcgetpgrp(terminal.fileno()) == os.getpgrp()
    except OSError:
        return False
