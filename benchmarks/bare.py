"""The baseline of `pulumi preview`: a program that registers a recorded list of resources.

It uses the SDK's own classes, with the same inputs and edges. It has no spec, no checks and no lookups,
and imports nothing of the library.
"""

import json
import re
import types

import pulumi
import pulumi_aws
from pulumi import dynamic

UNKNOWN = "04da6b54-80e4-46f7-96ec-b56ff0331ba9"  # The engine's marker.


class Nothing(dynamic.ResourceProvider):
    serialize_as_secret_always = False


def revived(value):
    if isinstance(value, dict):
        return {key: revived(item) for key, item in value.items()}
    if isinstance(value, list):
        return [revived(item) for item in value]
    return pulumi.Output.from_input(pulumi.UNKNOWN) if value == UNKNOWN else value


def register(token, name, inputs, options):
    package, path, kind = token.split(":")
    if package == "aws":
        arguments = {re.sub("([A-Z])", r"_\1", key).lower(): value for key, value in inputs.items()}
        return getattr(getattr(pulumi_aws, path.split("/")[0]), kind)(name, opts=options, **arguments)
    if package == "pulumi-python":
        guard = types.new_class(kind, (dynamic.Resource,), {"module": path.split("/")[1], "name": kind})
        return guard(Nothing(), name, inputs, options)
    return pulumi.ComponentResource(token, name, None, options)


made = {}
with open(pulumi.Config().require("resources"), encoding="utf-8") as file:  # noqa: PTH123
    for each in json.load(file):
        edges = [made[urn] for urn in each["depends_on"] if urn in made]
        options = pulumi.ResourceOptions(parent=made.get(each["parent"]), depends_on=edges)
        made[each["urn"]] = register(each["type"], each["name"], revived(each["inputs"]), options)
