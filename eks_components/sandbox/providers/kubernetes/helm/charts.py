"""Finds a release's chart on this machine: at its path, or in the folder given with `--charts`."""

import re
from dataclasses import dataclass
from pathlib import Path

from ruamel.yaml import YAML

from eks_components.sandbox.environment import CHART_ROOT_VARIABLE, CHARTS_VARIABLE
from eks_components.sandbox.providers.kubernetes.helm.program import Helm
from eks_components.sandbox.providers.plugin import Engine, ProviderError
from eks_components.sandbox.providers.values import Properties, lookup

_VERSION = r"v?\d+\.\d+\.\d+(?:[-+][\w.+-]+?)?"
_REFERENCE = re.compile(rf"(?P<name>[^/]+?)(?:[-:](?P<version>{_VERSION}))?(?:\.tgz|@sha256:\w+)?")
_UNKNOWN_VERSION = "0.0.0"


@dataclass(frozen=True)
class Chart:
    name: str
    version: str
    path: Path | None = None
    """None if it is not at hand."""


def find(inputs: Properties, helm: Helm, engine: Engine) -> Chart:
    reference = inputs.get("chart", "").strip()
    root = engine.env.get(CHART_ROOT_VARIABLE, engine.cwd)
    if not (lookup(inputs, "repositoryOpts", "repo") or "://" in reference):
        if reference and (path := Path(root, reference)).exists():
            return _read(path, helm)
        if reference.startswith((".", "/")):
            raise ProviderError(f'path "{reference}" not found')
        if "/" not in reference:
            raise ProviderError(
                f"non-absolute URLs should be in form of repo_name/path_to_chart, got: {reference}"
            )
    named = _REFERENCE.fullmatch(reference.rpartition("/")[2])
    if not named:
        raise ProviderError(f'"{reference}" names no chart')
    version = inputs.get("version", "").strip() or named["version"] or ""
    exact = version if re.fullmatch(_VERSION, version) else ""
    folder = engine.env.get(CHARTS_VARIABLE)
    found = _in_folder(Path(folder), named["name"], exact, helm) if folder else None
    return found or Chart(named["name"], exact or _UNKNOWN_VERSION)


def _in_folder(folder: Path, name: str, version: str, helm: Helm) -> Chart | None:
    """Charts lie there as `helm pull` leaves them. With no exact version, the newest is taken."""
    spelling = re.compile(rf"{re.escape(name)}(-{_VERSION})?(\.tgz)?")
    charts = [_read(path, helm) for path in sorted(folder.iterdir()) if spelling.fullmatch(path.name)]
    wanted = version.removeprefix("v")
    fitting = [chart for chart in charts if wanted in ("", chart.version.removeprefix("v"))]
    if charts and not fitting:
        raise ProviderError(
            f"{folder} has {name} at {', '.join(chart.version for chart in charts)}, but not at {version}. "
            f"Add it with `helm pull --version {version}`, or take the others out to use a stand-in"
        )
    return max(fitting, key=lambda chart: list(map(int, re.findall(r"\d+", chart.version))), default=None)


def _read(path: Path, helm: Helm) -> Chart:
    metadata = YAML(typ="base").load(helm.run("show", "chart", path))
    return Chart(metadata["name"], metadata["version"], path)
