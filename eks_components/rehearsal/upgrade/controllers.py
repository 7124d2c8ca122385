"""The pinned charts of the controllers, which have to keep up with Kubernetes."""

from collections.abc import Iterator

from eks_components.rehearsal.upgrade.findings import Finding, Route
from eks_components.rehearsal.upgrade.objects import at
from eks_components.spec import ClusterSpec, homes
from eks_components.spec.charts import KNOWN_CHARTS, autoscaler_tag, autoscaler_tag_complaint

_TAG = ("cluster_autoscaler", "values", "image", "tag")


def edits(spec: ClusterSpec, route: Route, version: str) -> dict[tuple[str, ...], str]:
    """What a step sets besides `version`.

    Controllers go last in a deploy, and Karpenter has to know a version before the control plane has it. So
    its chart is raised a step ahead.
    """
    found: dict[tuple[str, ...], str] = {}
    for key, pinned in _pinned(spec).items():
        ahead = route.versions[route.versions.index(version) :][:2][-1] if key == "karpenter" else version
        if KNOWN_CHARTS[key].complaint(pinned, ahead):
            found[key, "version"] = KNOWN_CHARTS[key].lowest(ahead)
    if _tag_complaint(spec, version):
        found[_TAG] = autoscaler_tag(version)
    return found


def findings(spec: ClusterSpec, route: Route) -> Iterator[Finding]:
    for key, pinned in _pinned(spec).items():
        chart = KNOWN_CHARTS[key]
        if first := next((step for step in route.versions if chart.complaint(pinned, step)), None):
            fix = "The steps raise it as they go. Or deploy that version first."
            if key == "karpenter" and first == route.versions[0]:
                fix = (
                    f"Deploy {chart.lowest(first)} or later by itself first: it has to know {first} already."
                )
            message = (
                f"{chart.name} {pinned} is too old for {first}, and {route.target} needs "
                f"{chart.lowest(route.target)}. {fix} Read the chart's notes on upgrading."
            )
            yield Finding("chart-version", "blocker", f"{key}.version", message)
    if complaint := _tag_complaint(spec, route.target):
        message = f"Cluster Autoscaler's image {complaint} The steps change it as they go."
        yield Finding("chart-version", "blocker", ".".join(_TAG), message)
    for key, own in spec.charts.items():
        if own.version and route.versions:
            message = f"It stays at {own.version}. Check in its notes that it supports {route.target}."
            yield Finding("chart-version", "warning", f"charts.{key}.version", message)


def _pinned(spec: ClusterSpec) -> dict[str, str]:
    return {key: each.version for key, each in homes.installed(spec).items() if each.version}


def _tag_complaint(spec: ClusterSpec, version: str) -> str | None:
    values = dict(spec.cluster_autoscaler.values) if spec.cluster_autoscaler else {}
    return autoscaler_tag_complaint(at(values, "image", "tag"), version)
