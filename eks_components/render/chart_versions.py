"""The version of a controller's chart: remembered, so that only an edit of the spec moves it."""

from typing import Any

from eks_components.errors import Problem
from eks_components.render.transitions import UNKNOWN
from eks_components.spec.charts import KNOWN_CHARTS

Facts = dict[str, Any]


def remember(old: Facts | None, new: Facts) -> tuple[Facts, list[Problem]]:
    """`new` has the controller's `key`, the version that is `asked`, `kubernetes` and `generation`."""
    old, key, kubernetes = old or {}, new["key"], new["kubernetes"]
    chart, running = KNOWN_CHARTS[key], old.get("version")
    version = new.get("asked") or running or chart.default
    kept = {"version": version, "kubernetes": kubernetes, "generation": int(new["generation"])}
    if kubernetes == UNKNOWN:
        return kept, []
    if complaint := chart.complaint(version, kubernetes):
        return kept, [Problem((key, "version"), f"{version} {complaint}")]
    upgrading = old.get("generation") == kept["generation"] and old["kubernetes"] != kubernetes
    if key == "karpenter" and running and upgrading and chart.complaint(running, kubernetes):
        message = (
            f"the control plane would reach {kubernetes} while Karpenter {running}, which does not know that "
            f"version, still runs the nodes. Deploy {version} first, and then the cluster's `version`."
        )
        return kept, [Problem((key, "version"), message)]
    return kept, []
