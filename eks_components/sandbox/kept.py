"""One sandbox for each user that outlives the command that started it.

Run as a module, this is the process that holds it. It also holds a lock, so a record that a crash left
behind is never taken for a running sandbox.
"""

import json
import os
import shlex
import signal
import subprocess
import sys
import threading
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path

from filelock import FileLock, Timeout

from eks_components.errors import InputError
from eks_components.sandbox import tools
from eks_components.sandbox.environment import is_replaced
from eks_components.sandbox.errors import SetupError

_STOP_SECONDS = 60
_ALREADY = "A sandbox is running already. Use it, or end it with `eks-components sandbox stop`."


@dataclass(frozen=True)
class Kept:
    pid: int
    region: str
    account: str
    deployer: str
    variables: dict[str, str]
    """The sandbox's own. Its `PATH` goes before the caller's."""

    def as_shell(self, caller: Mapping[str, str]) -> str:
        """What points a POSIX shell with that environment at the sandbox."""
        path = f"{self.variables['PATH']}{os.pathsep}{caller.get('PATH', os.defpath)}".split(os.pathsep)
        ours = self.variables | {"PATH": os.pathsep.join(dict.fromkeys(path))}
        theirs = [name for name in caller if is_replaced(name) and name not in ours and name.isidentifier()]
        exports = (f"export {name}={shlex.quote(value)}" for name, value in sorted(ours.items()))
        return "\n".join([*(f"unset {name}" for name in sorted(theirs)), *exports])


def _file(name: str) -> Path:
    return tools.cache_dir() / "kept" / name


def _lock() -> FileLock:
    return FileLock(_file("lock"))


def current() -> Kept | None:
    if not _file("record").exists():
        return None
    try:
        with _lock().acquire(blocking=False):
            return None
    except Timeout:
        with suppress(FileNotFoundError):
            return Kept(**json.loads(_file("record").read_text("utf-8")))
    return None


def start(options: Mapping[str, str | None]) -> Kept:
    """`options` are the arguments of `Sandbox`."""
    _file("log").parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    if current():
        raise InputError(_ALREADY)
    with _file("log").open("wb") as log:
        keeper = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__, json.dumps(options)],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=log,
            start_new_session=True,
        )
    assert keeper.stdout
    try:
        with keeper.stdout:
            is_ready = keeper.stdout.readline()
    except KeyboardInterrupt:
        keeper.terminate()
        raise
    if not (is_ready and (kept := current())):
        keeper.wait()
        raise SetupError(_file("log").read_text("utf-8", "replace").strip() or "The sandbox did not start.")
    return kept


def stop(kept: Kept) -> None:
    """Returns once its processes and its directory are gone."""
    with suppress(ProcessLookupError):
        os.kill(kept.pid, signal.SIGTERM)
    try:
        _lock().acquire(timeout=_STOP_SECONDS).lock.release()
    except Timeout:
        raise SetupError(f"The sandbox has not ended. End it with `kill -KILL {kept.pid}`.") from None


def _keep() -> None:
    from eks_components.sandbox import foreground
    from eks_components.sandbox.session import Sandbox

    inherited_path = os.pathsep + os.environ.get("PATH", os.defpath)
    with _lock().acquire(timeout=1), foreground.leaving_no_process():
        _file("record").unlink(missing_ok=True)
        with Sandbox(**json.loads(sys.argv[1])) as sandbox:
            own = {k: v for k, v in sandbox.env.items() if is_replaced(k) or os.environ.get(k) != v}
            own["PATH"] = own["PATH"].removesuffix(inherited_path)
            deployer = sandbox.cloud.role_arn(region=sandbox.region)
            kept = Kept(os.getpid(), sandbox.region, sandbox.account, deployer, own)
            _file("draft").write_text(json.dumps(asdict(kept)), encoding="utf-8")
            _file("draft").replace(_file("record"))
            try:
                print("ready", flush=True)
                threading.Event().wait()
            finally:
                _file("record").unlink(missing_ok=True)


if __name__ == "__main__":
    try:
        _keep()
    except Timeout:
        sys.exit(_ALREADY)
    except InputError as error:
        sys.exit(str(error))
