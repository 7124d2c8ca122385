"""The pinned programs that the sandbox runs, installed from conda-forge into the user's cache."""

import asyncio
import hashlib
import os
import platform
import shutil
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import BinaryIO

from filelock import FileLock, Timeout
from platformdirs import user_cache_path
from rich.console import Console
from rich.progress import BarColumn, DownloadColumn, Progress, TaskID, TextColumn

from eks_components.sandbox.errors import SetupError

CACHE_VARIABLE = "EKS_COMPONENTS_CACHE"
CHANNEL_VARIABLE = "EKS_COMPONENTS_CHANNEL"
ATTEMPTS = 3

_SUBDIR = "linux-64"
_PROVIDER = "plugins/registry.terraform.io/hashicorp/aws/6.46.0/linux_amd64/terraform-provider-aws_v6.46.0"


@dataclass(frozen=True)
class Package:
    """One exact build, and the files that we keep of it. Each runs without the package's dependencies."""

    archive: str
    sha256: str
    size: int
    files: tuple[str, ...]

    @property
    def name(self) -> str:
        return self.archive.rsplit("-", 2)[0]


REQUIRED = (
    Package(
        "pulumi-core-3.125.0-ha8f183a_0.conda",
        "37482b5b8b6b31e5f822fde7d46cad144c4f26160a06777fc77d4441c2cd433c",
        38_073_606,
        ("bin/pulumi",),
    ),
    Package(
        "pulumi-sdk-python-3.125.0-ha8f183a_0.conda",
        "7eb2ddff2c79a037aaa7d361311f50c5bb29c3e8bd1b2931f3aa8cf0fe72b552",
        23_347_458,
        (
            "bin/pulumi-analyzer-policy-python",
            "bin/pulumi-language-python",
            "bin/pulumi-language-python-exec",
            "bin/pulumi-resource-pulumi-python",
        ),
    ),
    Package(
        "etcd-3.4.16-ha8f183a_0.tar.bz2",
        "0ecaf7feef2caa0eb0d9f7fb5054c40a54d269167020ec870f8697617361e8a4",
        23_939_076,
        ("bin/etcd",),
    ),
    Package(
        "kubernetes-client-1.34.3-h6950dcc_0.conda",
        "1d64241b9bc5bd6513094543b98e19ce80918b9df392cee6e001aebaafadcc8e",
        26_335_888,
        ("bin/kubectl",),
    ),
    Package(
        "kubernetes-server-1.34.3-h6950dcc_0.conda",
        "631a0431adb3dde7c9599b4dc0f8b8b2c53d2c7bb3b1dc558f66adef0024c907",
        62_080_794,
        ("bin/kube-apiserver", "bin/kube-controller-manager", "bin/kube-scheduler"),
    ),
    Package(
        "kubernetes-helm-3.19.0-h519d9b9_0.conda",
        "fe3c66055645592d83f85603ad03392cb1df5fa205786f6b3dd5e8548009a899",
        13_138_650,
        ("bin/helm",),
    ),
    Package(
        "terraform-provider-aws-6.46.0-h520bb56_0.conda",
        "63a69da2df254f8d5c4ce76162ad9b1f56f065877875d35cf95828fa5e6af7a7",
        314_625_017,
        (_PROVIDER,),
    ),
)
OPTIONAL = {
    "tofu": Package(
        "opentofu-1.11.5-ha770c72_0.conda",
        "e960bb0f76a530a78c50a36f9e4cbfc69c64dcf2162382a1d250afa7f8dca27b",
        28_523_633,
        ("bin/tofu",),
    ),
}


@dataclass(frozen=True)
class Tools:
    prefix: Path

    @property
    def bin_dir(self) -> Path:
        return self.prefix / "bin"

    @property
    def provider(self) -> Path:
        return self.prefix / _PROVIDER


def cache_dir() -> Path:
    return Path(os.environ.get(CACHE_VARIABLE) or user_cache_path("eks-components")).absolute()


def install(*optional: str) -> Tools:
    """Install whatever is missing of the required programs and the named optional ones."""
    if (platform.system(), platform.machine()) != ("Linux", "x86_64"):
        raise SetupError(
            f"The sandbox runs on Linux on x86-64, and this is {platform.system()} on {platform.machine()}. "
            "Use a linux/amd64 container, such as the one from eks-components' Dockerfile, or WSL. "
            "The library and the commands that need no sandbox run anywhere."
        )
    pins = "".join(package.sha256 for package in (*REQUIRED, *OPTIONAL.values()))
    prefix = cache_dir() / f"tools-{hashlib.sha256(pins.encode()).hexdigest()[:12]}"
    install_packages([*REQUIRED, *(OPTIONAL[name] for name in optional)], prefix)
    return Tools(prefix)


def install_packages(packages: Sequence[Package], prefix: Path) -> None:
    """A file reaches its place whole or not at all, so a stopped installation goes on where it was."""

    def missing() -> list[Package]:
        return [p for p in packages if not all((prefix / file).exists() for file in p.files)]

    if not missing():
        return
    console = Console(stderr=True)
    try:
        prefix.mkdir(parents=True, exist_ok=True)
        with _lock(prefix, console):
            if wanted := missing():
                _install_all(wanted, prefix, console)
    except OSError as error:
        raise SetupError(
            f"Cannot install the sandbox's programs in {prefix}: {error}. "
            f"They need 2.5 GB. Make room, or set {CACHE_VARIABLE} to another directory."
        ) from error


def _lock(prefix: Path, console: Console) -> AbstractContextManager[object]:
    lock = FileLock(prefix / "install.lock")
    try:
        return lock.acquire(blocking=False)
    except Timeout:
        console.print("Waiting for another installation of the sandbox's programs.")
        return lock.acquire()


def _install_all(packages: Sequence[Package], prefix: Path, console: Console) -> None:
    megabytes = sum(package.size for package in packages) / 1e6
    console.print(
        f"Installing the sandbox's programs ({megabytes:.0f} MB) in {prefix}", markup=False, soft_wrap=True
    )
    work = prefix / "partial"
    with Progress(TextColumn("{task.description}"), BarColumn(), DownloadColumn(), console=console) as bars:
        tasks = [bars.add_task(package.name, total=package.size) for package in packages]
        for package, task in zip(packages, tasks, strict=True):
            shutil.rmtree(work, ignore_errors=True)
            work.mkdir()
            try:
                _download(package, work / package.archive, partial(_show, bars, task))
                _unpack(package, work, prefix)
            finally:
                shutil.rmtree(work, ignore_errors=True)


def _show(bars: Progress, task: TaskID, done: int) -> None:
    bars.update(task, completed=done)


@dataclass
class _Sink:
    file: BinaryIO
    report: Callable[[int], None]

    def write(self, data: bytes) -> None:
        self.file.write(data)
        self.report(self.file.tell())


def _download(package: Package, target: Path, report: Callable[[int], None]) -> None:
    from rattler import Channel, Client
    from rattler.package_streaming import download_to_writer

    channel = Channel(os.environ.get(CHANNEL_VARIABLE) or "conda-forge")
    url = f"{channel.base_url.rstrip('/')}/{_SUBDIR}/{package.archive}"
    for _ in range(ATTEMPTS):
        with target.open("w+b") as file:
            try:
                client = Client.default_client(max_retries=0)
                asyncio.run(download_to_writer(client, url, _Sink(file, report)))
            except Exception as error:  # rattler raises several types with no common base.
                problem = str(error).partition("\n")[0]
                continue
            file.seek(0)
            if hashlib.file_digest(file, "sha256").hexdigest() == package.sha256:
                return
            problem = "its checksum is not the pinned one"
    raise SetupError(
        f"Cannot download {package.archive}: {problem}. Check the connection and run the command again; "
        f"finished downloads are kept. To use a mirror of conda-forge, set {CHANNEL_VARIABLE} to its URL."
    )


def _unpack(package: Package, work: Path, prefix: Path) -> None:
    from rattler.package_streaming import extract

    extract(work / package.archive, work / "content")
    for file in package.files:
        (prefix / file).parent.mkdir(parents=True, exist_ok=True)
        (work / "content" / file).replace(prefix / file)


if __name__ == "__main__":
    install(*OPTIONAL)
