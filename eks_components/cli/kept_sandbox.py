"""`eks-components sandbox start`, `env`, `status` and `stop`."""

import os
from collections.abc import Mapping

import typer

from eks_components.cli.exit_codes import FINDING
from eks_components.errors import InputError
from eks_components.sandbox import kept
from eks_components.sandbox.cloud.client import CloudClient

_NONE = "No sandbox is running."
_TO_ENTER = 'To point a shell at it: eval "$(eks-components sandbox env)"'


def start(options: Mapping[str, str | None]) -> None:
    print(f"{_described(kept.start(options))}\n{_TO_ENTER}")


def env() -> None:
    if not (sandbox := kept.current()):
        print("false")  # So that `eval` fails too, and a script does not go on against a real account.
        raise InputError(f"{_NONE} Start one with `eks-components sandbox start`.")
    print(sandbox.as_shell(os.environ))


def status() -> None:
    if not (sandbox := kept.current()):
        print(_NONE)
        raise typer.Exit(FINDING)
    print(_described(sandbox))
    cloud = CloudClient(url := sandbox.variables["AWS_ENDPOINT_URL"])
    nodes = cloud.nodes()
    for cluster in cloud.clusters():
        ready = [node.ready for node in nodes if node.cluster == cluster.name]
        print(f"  {cluster.name}: {cluster.status}, {cluster.version}, {sum(ready)}/{len(ready)} nodes Ready")
    print("This shell is pointed at it." if os.environ.get("AWS_ENDPOINT_URL") == url else _TO_ENTER)


def stop() -> None:
    if sandbox := kept.current():
        kept.stop(sandbox)
    print("The sandbox is deleted. Open a new shell to get your own settings back." if sandbox else _NONE)


def _described(sandbox: kept.Kept) -> str:
    return f"A sandbox is running in {sandbox.region}, account {sandbox.account}, for {sandbox.deployer}."
