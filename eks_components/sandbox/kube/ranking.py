"""Breaks the scheduler's ties the same way on every run, as a scheduler extender.

Left alone, the scheduler prefers the emptiest node, which depends on the order in which pods arrive, and it
settles a tie by chance. Whether an application sat on a group that a change drains would then be luck.
Its filters, and its scores for taints, affinity and spread, stay as they are and come first.
"""

import hashlib
import json
import re
from collections import Counter
from collections.abc import Callable, Mapping
from functools import partial

from eks_components.sandbox.kube.model import Json
from eks_components.sandbox.kube.nodes import Node
from eks_components.sandbox.loopback import JsonCall, Server

Nodes = Callable[[], Mapping[str, Node]]

_ABOVE_ANY_RANK = 1_000_000  # The scheduler multiplies an extender's score by ten.
_WEIGHTS = {"TaintToleration": 3, "NodeAffinity": 2, "PodTopologySpread": 2, "InterPodAffinity": 2}
_GENERATED_SUFFIX = re.compile(r"[0-9a-f]{26}$")
_GENERATED_LABEL = re.compile(r".*(-hash|-uid|/instance)")


class Ranking(Server):
    def __init__(self, nodes: Nodes) -> None:
        """`nodes` gives them by name, in the order of their launch."""
        super().__init__(partial(JsonCall, partial(_scores, nodes)))

    @property
    def scheduler_config(self) -> Json:
        kept = [{"name": name, "weight": weight * _ABOVE_ANY_RANK} for name, weight in _WEIGHTS.items()]
        extender = {"urlPrefix": f"http://{self.address}", "prioritizeVerb": "rank", "nodeCacheCapable": True}
        return {
            "profiles": [{"plugins": {"score": {"disabled": [{"name": "*"}], "enabled": kept}}}],
            "extenders": [extender | {"weight": 1}],
        }


def ranked(pod: Json, names: list[str], nodes: Mapping[str, Node]) -> list[str]:
    """The least wanted first. It is a hash of what stays the same from run to run, so pods spread evenly."""
    metadata, places = pod["metadata"], _places(nodes)
    labels = sorted(
        pair for pair in metadata.get("labels", {}).items() if not _GENERATED_LABEL.fullmatch(pair[0])
    )
    who = (metadata["namespace"], labels or metadata.get("generateName") or metadata["name"])
    return sorted(
        names, key=lambda name: hashlib.sha256(json.dumps([who, places.get(name)]).encode()).digest()
    )


def _places(nodes: Mapping[str, Node]) -> dict[str, tuple[str, int]]:
    """Each node's group, less what is generated in its name, and its number in that group."""
    launched: Counter[str] = Counter()
    places = {}
    for name, node in nodes.items():
        group = node.machine.managed.nodegroup if node.machine.managed else node.status.key
        launched[group] += 1
        places[name] = _GENERATED_SUFFIX.sub("", group), launched[group]
    return places


def _scores(nodes: Nodes, asked: Json) -> list[Json]:
    order = ranked(asked["Pod"], asked["NodeNames"], nodes())
    return [{"Host": name, "Score": score} for score, name in enumerate(order)]
