"""The resources through which the engine runs a drain.

Stacks store the import path of each provider class: never move or rename one.
"""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from pulumi import Input, Output, ResourceOptions, dynamic

from eks_components.components.actions.drain import fleets, nodes, procedure, unrecorded
from eks_components.components.actions.drain.clock import Clock
from eks_components.components.actions.drain.memory import Group, cluster_stays, groups_of, recall
from eks_components.components.actions.failure import Stopped, plainly
from eks_components.components.props import Props, plain
from eks_components.render import names
from eks_components.render.transitions import UNKNOWN

_NOTICE = "warning: This change drains node group {}, so it needs to reach the cluster endpoint."


def _differ(olds: Props, news: Props, *keys: str) -> bool:
    """The other inputs are what this one update found, or depend on who runs it, and are no change."""
    return any(olds.get(key) != plain(news.get(key)) for key in ("endpoint", *keys))


def _kept(props: Props, *keys: str) -> Props:
    return {key: props[key] for key in ("endpoint", *keys) if key in props}


def _names(props: Props) -> set[str]:
    return {group.name for group in groups_of(props)}


class DrainProvider(dynamic.ResourceProvider):
    serialize_as_secret_always = False

    def check(self, _olds: Props, news: Props) -> dynamic.CheckResult:
        new = plain(news)
        memory = cluster_stays(new)
        is_second = new["owner"] in memory.before  # A replacement is checked again, with no old inputs.
        old = memory.before.setdefault(new["owner"], plain(_olds))
        is_first = not old
        old = old if old.get("endpoint") == new["endpoint"] else {}
        memory.has_spec |= new["of_spec"]
        memory.staying |= {f"{g.key}?" if g.name == UNKNOWN else g.name: g for g in groups_of(new)}
        live = {each["name"]: each for each in new["others"]} if new["others"] != UNKNOWN else {}
        # What a failed update left is known too, so whichever old `Drain` goes first drains it all.
        earlier = [Group(**group) for group in old.get("left", []) if group["name"] in live]
        left = [group for group in (*earlier, *groups_of(old)) if group.name not in _names(new)]
        memory.leaving |= {group.name: group for group in left}

        judged = [name for name in old.get("judged", []) if name in live]
        known = {*judged, *_names(new), *(group.name for group in left)}
        others = [
            each
            for name, each in live.items()
            if name not in known and (each["is_own"] or each["is_marked"] or is_first)
        ]
        if not is_second:
            own = [Group(each["key"], each["name"], each["kind"]) for each in others if each["is_own"]]
            for key in sorted({group.key for group in map(memory.as_now, left + own) if group.drain}):
                procedure.say(_NOTICE.format(key))
        inputs = {key: value for key, value in news.items() if key != "others"}
        inputs["unrecorded"], inputs["left"] = others, [asdict(group) for group in left]
        # An update made a group and ended before this step. If the engine skipped the step, the group that
        # was replaced now follows the old `Drain` in the state, and the two would be deleted side by side.
        was_overtaken = any(each["is_own"] or each["is_marked"] for each in others) or any(
            name in live for name in _names(new) - _names(old)
        )
        inputs["at_once"] = inputs["left"] if was_overtaken else []
        inputs["judged"] = [*judged, *(each["name"] for each in others)]
        return dynamic.CheckResult(inputs, [])

    def diff(self, _id: str, _olds: Props, _news: Props) -> dynamic.DiffResult:
        new = plain(_news)
        replaced = new["groups"] == UNKNOWN or _differ(_olds, new) or not _names(_olds) <= _names(new)
        return dynamic.DiffResult(
            changes=_differ(_olds, new, "groups", "fallback") or bool(new.get("unrecorded")),
            replaces=["groups"] if replaced else None,
            delete_before_replace=False,
        )

    def create(self, props: Props) -> dynamic.CreateResult:
        return dynamic.CreateResult("drain", self._record(props))

    def update(self, _id: str, _olds: Props, _news: Props) -> dynamic.UpdateResult:
        return dynamic.UpdateResult(self._record(_news))

    def _record(self, props: Props) -> Props:
        """No old `Drain` stands before the deletion of an unrecorded group, so it is drained now."""
        memory = cluster_stays(props)
        with plainly():
            going = [*unrecorded.going(props), *(Group(**group) for group in props["at_once"])]
            procedure.drain(memory, props, going, _names(memory.before[props["owner"]]))
        return _kept(props, "cluster", "reach", "groups", "fallback", "of_spec")

    def delete(self, _id: str, _props: Props) -> None:
        memory = recall(_props)
        if memory and (memory.has_spec or not _props["of_spec"]):
            with plainly():
                going = [*groups_of(_props), *memory.leaving.values()]
                procedure.drain(memory, _props, going, _names(_props))


class Drain(dynamic.Resource, module="eks-components", name="Drain"):
    """Follows `groups`, and is replaced when one of them goes. The old one's deletion drains that group.

    `others` are the live groups that may go without having been in a `Drain`. `owner` is the URN of the
    component that they would be under.
    """

    endpoint: Output[str]
    groups: Output[dict[str, Any]]

    def __init__(self, name: str, props: Mapping[str, Any], opts: ResourceOptions) -> None:
        super().__init__(DrainProvider(), name, dict(props), opts)


class DrainCheckProvider(dynamic.ResourceProvider):
    serialize_as_secret_always = False

    def check(self, _olds: Props, news: Props) -> dynamic.CheckResult:
        cluster_stays(plain(news)).could_drain |= "groups" in _olds
        return dynamic.CheckResult(news, [])

    def diff(self, _id: str, _olds: Props, _news: Props) -> dynamic.DiffResult:
        return dynamic.DiffResult(changes=_differ(_olds, _news, "groups", "fallback"))

    def create(self, props: Props) -> dynamic.CreateResult:
        return dynamic.CreateResult("check", _kept(props, "groups", "fallback"))

    def update(self, _id: str, _olds: Props, _news: Props) -> dynamic.UpdateResult:
        if not _differ(_olds, _news) and (going := _going(_olds, _news)):
            with plainly():
                _try_the_endpoint(_news, going)
        return dynamic.UpdateResult(_kept(_news, "groups", "fallback"))


def _going(olds: Props, news: Props) -> Props:
    edited = cluster_stays(news).edited_since(olds.get("fallback", {}))

    def drains(key: str, was: Props) -> bool:
        if (now := news["groups"].get(key)) is None:
            return bool(edited.get("drain", was["drain"]))
        shared = was["watched"].keys() & now["watched"].keys()
        return bool(now["drain"]) and any(was["watched"][each] != now["watched"][each] for each in shared)

    return {key: was for key, was in olds["groups"].items() if drains(key, was)}


def _try_the_endpoint(props: Props, going: Props) -> None:
    try:
        nodes.connect(props["reach"], min(procedure.ROUTE_SECONDS, Clock().patience))
    except Stopped as error:
        try:
            live = fleets.read(props["reach"], props["cluster"])
        except Stopped:
            raise procedure.cannot_drain(going, error) from None
        with_nodes = [name for (_, name), fleet in live.items() if fleet.instances]
        if keys := [key for key, was in going.items() if any(_could_be(was, name) for name in with_nodes)]:
            raise procedure.cannot_drain(keys, error) from None


def _could_be(group: Props, name: str) -> bool:
    prefix = group["naming"].get("name_prefix")
    return names.generated_from(name, prefix) if prefix else bool(name == group["naming"]["name"])


class DrainCheck(dynamic.Resource, module="eks-components", name="DrainCheck"):
    """Precedes `groups`. If one is about to go, and could not be drained, it stops the update.

    A group goes if it leaves `groups`, or if a value in its `watched` changes. With only an `endpoint`, this
    just says that the cluster stays.
    """

    def __init__(self, name: str, *, endpoint: Input[str], opts: ResourceOptions, **props: Any) -> None:
        super().__init__(DrainCheckProvider(), name, {"endpoint": endpoint, **props}, opts)


class UncordonProvider(dynamic.ResourceProvider):
    serialize_as_secret_always = False

    def diff(self, _id: str, _olds: Props, _news: Props) -> dynamic.DiffResult:
        return dynamic.DiffResult(changes=_differ(_olds, _news, "names"))

    def create(self, props: Props) -> dynamic.CreateResult:
        return dynamic.CreateResult("uncordon", self._take_back({}, props))

    def update(self, _id: str, _olds: Props, _news: Props) -> dynamic.UpdateResult:
        return dynamic.UpdateResult(self._take_back(_olds, _news))

    def _take_back(self, olds: Props, news: Props) -> Props:
        """Never fails: someone who could not reach the cluster to drain must still be able to revert."""
        memory = cluster_stays(news)
        back = set(news["names"]).intersection(news["existed"]).difference(olds.get("names", []))
        if back and memory.could_drain:
            try:
                nodes.uncordon(nodes.connect(news["reach"], 0), back)
            except Stopped as error:
                procedure.say(
                    f"warning: If a drain of {', '.join(sorted(back))} was interrupted, its nodes are still "
                    f"cordoned, since {error}. Run `kubectl uncordon` on each node that has the annotation "
                    f"{nodes.CORDONED_FOR}."
                )
        return _kept(news, "names")


class Uncordon(dynamic.Resource, module="eks-components", name="Uncordon"):
    """Follows a `Drain`, so it forgets a group before that is drained, and notices if it comes back.

    `existed` has those of `names` that were in AWS before this update.
    """

    def __init__(self, name: str, props: Mapping[str, Any], opts: ResourceOptions) -> None:
        super().__init__(UncordonProvider(), name, dict(props), opts)
