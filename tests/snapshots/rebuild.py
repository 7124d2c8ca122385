"""A Pulumi program that makes again, under the same names, each resource of a stored state.

It uses nothing of the library, so the cloud that it builds is the one that the old release built.
"""

import json
from pathlib import Path

import pulumi

from tests.snapshots.ids import Ids

REBUILT = ("aws:", "kubernetes:", "pulumi:providers:kubernetes")
GENERATED_NAMES = {"namePrefix": "name", "nodeGroupNamePrefix": "nodeGroupName"}

stored = json.loads(Path(pulumi.Config().require("state")).read_text())["deployment"]["resources"]
ids, made, done = Ids(), {}, {}


def arguments(old):
    given = {key: value for key, value in old.get("inputs", {}).items() if not key.startswith("__")}
    for prefix, name in GENERATED_NAMES.items():
        if given.pop(prefix, None):
            given[name] = old["outputs"][name]
    return given


def rebuild(name, old, ready):
    inputs = {
        key: ready.apply(lambda _, k=key, v=value: ids.swap(v, k)) for key, value in arguments(old).items()
    }
    if old["type"].startswith("pulumi:providers:"):
        resource = pulumi.ProviderResource(old["type"].rpartition(":")[2], name, inputs)
        return resource, resource.id
    outputs = {key: None for key in old["outputs"] if key != "id" and not key.startswith("__")}
    provider = made.get(old["provider"].rpartition("::")[0])
    resource = pulumi.CustomResource(
        old["type"], name, outputs | inputs, pulumi.ResourceOptions(provider=provider)
    )
    now = pulumi.Output.all(**{key: getattr(resource, key) for key in ("id", *outputs)})
    return resource, now.apply(lambda new: ids.learn(old["outputs"] | {"id": old["id"]}, new))


for number, old in enumerate(stored):
    ready = pulumi.Output.all(*(done[urn] for urn in old.get("dependencies", [])))
    if old["type"].startswith(REBUILT) and not old.get("external"):
        made[old["urn"]], ready = rebuild(str(number), old, ready)
    done[old["urn"]] = ready
