"""Which groups this update deletes, among those that no `Drain` has recorded.

Release 0.1.0 recorded none, and nor does an update that fails between a group and its `Drain`. A live group
may as well be another stack's, or in none. Only the state tells, and a program cannot read that.
"""

import json
import subprocess

from eks_components.components.actions.drain.memory import Group
from eks_components.components.actions.drain.procedure import cannot_drain
from eks_components.components.props import Props

_EXPORT_SECONDS = 120.0
_NAME_OUTPUTS = {"aws:eks/nodeGroup:NodeGroup": "nodeGroupName", "aws:autoscaling/group:Group": "name"}


def going(props: Props) -> list[Group]:
    if not (candidates := props["unrecorded"]):
        return []
    command = ["pulumi", "stack", "export", "--non-interactive", "--stack", props["stack"]]
    try:
        done = subprocess.run(command, input=b"", capture_output=True, timeout=_EXPORT_SECONDS, check=True)
    except (OSError, subprocess.SubprocessError):
        unsure = [each["name"] for each in candidates if not each["is_own"]]
        if unsure and props["fallback"].get("drain", True):
            cause = "`pulumi stack export`, which tells whether this update deletes it, fails in this project"
            raise cannot_drain(unsure, cause) from None
        return [Group(each["key"], each["name"], each["kind"]) for each in candidates if each["is_own"]]
    keys = _unrecorded(json.loads(done.stdout)["deployment"].get("resources", []), props["owner"])
    return [
        Group(keys[each["name"]], each["name"], each["kind"]) for each in candidates if each["name"] in keys
    ]


def _unrecorded(resources: list[Props], owner: str) -> dict[str, str]:
    """The key of each group that is a child or grandchild of `owner`, by its name in AWS."""
    parents = {each["urn"]: each.get("parent") for each in resources}
    recorded = [
        group["name"]
        for each in resources
        if each["type"].endswith("/eks-components:Drain")
        for group in each.get("outputs", {}).get("groups", {}).values()
    ]
    return {
        name: each["parent"].rpartition("::")[2]
        for each in resources
        if each["type"] in _NAME_OUTPUTS and owner in (each.get("parent"), parents.get(each.get("parent")))
        if (name := each["outputs"].get(_NAME_OUTPUTS[each["type"]])) not in recorded
    }
