"""What must hold after each deploy, beside the invariants that the cloud judges at every call."""

from tests.faults import edits

# Settings of the whole cluster that may roll any group's nodes, and those of a group that may not.
ROLLING = ("version", "tags", "node_security_group", "generation")
GENTLE = (
    "resource_tags",
    "node_repair",
    "repair",
    "update_strategy",
    "autoscaler_tags",
    "max_unavailable_percent",
)


class Broken(AssertionError):
    """`check` names what does not hold, in words that are the same in a shorter life with the same fault."""

    def __init__(self, check, detail=""):
        super().__init__(f"{check}\n{detail}")
        self.check = check


def require(holds, check, detail):
    if not holds:
        raise Broken(check, detail)


def group_in(spec, key):
    return spec["node_group_defaults"] | spec["node_groups"][key]


def nodes_by_key(it):
    found, keys = {}, it.group_keys()
    for node in it.cloud.nodes():
        if node.kind in ("managed", "self_managed"):
            found.setdefault(keys.get(node.group, node.group), []).append(node)
    return found


def invariants_held(it, destroying=False):
    found = it.cloud.violations(it.group_keys(), destroying=destroying)
    it.cloud.begin_step()
    if found:
        raise Broken(f"invariant {found[0].invariant}", "\n".join(map(str, found)))


def cloud_matches(it, spec):
    clusters = it.cloud.clusters()
    require(len(clusters) == 1, "one cluster", clusters)
    live = it.sandbox.client("eks").describe_cluster(name=clusters[0].name)["cluster"]
    has = live["version"], live["accessConfig"]["authenticationMode"]
    require(has == (spec["version"], spec["auth_mode"]), "the cluster matches the spec", has)
    groups = nodes_by_key(it)
    require(groups.keys() == spec["node_groups"].keys(), "the groups are those of the spec", groups)
    for key, nodes in groups.items():
        group = group_in(spec, key)
        require(group["min_size"] <= len(nodes) <= group["max_size"], "a group is within its bounds", nodes)
        wanted = (True, spec["version"], group["kind"], group["os"], group["instance_types"][0])
        wanted += (group.get("labels", {}).get("tier"), bool(group.get("taints")))
        for node in nodes:
            has = (node.ready, node.version, node.kind, node.os, node.instance_type, node.labels.get("tier"))
            has += (any(taint["key"] == "tier" for taint in node.taints),)
            require(has == wanted, "nodes match the spec", f"{key}: {node} is not {wanted}")


def other_nodes_stayed(before, after, old, new):
    """`before` and `after` are nodes by key, and `old` and `new` the specs."""
    if any(old.get(setting) != new.get(setting) for setting in ROLLING):
        return
    gentle = dict.fromkeys(GENTLE)
    for key in before.keys() & after.keys():
        if group_in(old, key) | gentle == group_in(new, key) | gentle:
            require(before[key] == after[key], "untouched nodes stay", f"{before[key]}\n{after[key]}")


def applications_stayed_up(workloads, nodes, old, new):
    """`nodes` are those before the deploy, by key."""
    ours = [each for each in workloads if each.namespace == "shop"]
    require(len(ours) == len(edits.BUDGETS) + 1, "each application is judged", workloads)
    shrinks = any(
        _shrinks(key, len(nodes[key]), old, new) for key in nodes.keys() & new["node_groups"].keys()
    )
    for each in workloads:
        if old.get("generation") != new.get("generation"):
            fine = each.verdict == "stranded" or each not in ours
        elif shrinks:  # AWS shrinks a group with no regard for budgets.
            fine = each.ready_after == each.desired
        else:
            has_budget = each in ours and each.name != "unguarded"
            fine = each.verdict == "ok" or (each.verdict == "interrupted" and not has_budget)
        require(fine, f"applications stay up: {each.verdict}", each)


def _shrinks(key, size, old, new):
    was, now = group_in(old, key), group_in(new, key)
    return size > now["desired_size" if now["desired_size"] != was["desired_size"] else "max_size"]
