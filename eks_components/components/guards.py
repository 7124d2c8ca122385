"""Resources that remember earlier settings, and so can refuse a change in a plain `pulumi preview`.

They make nothing in any cloud. The engine hands `check` the inputs of the last update, and in a
preview it hands the program what `check` returned, so all the work is done there.

Stacks store the import path of each provider class: never move or rename one.
"""

import json
import pkgutil
import sys
from collections.abc import Iterable, Mapping
from typing import Any

from pulumi import Input, Output, ResourceOptions, dynamic

from eks_components.components.props import Props, plain
from eks_components.errors import Problem
from eks_components.render import runs, transitions
from eks_components.render.transitions import UNKNOWN, Record, Wish

OF_GENERATION = "barrier of generation "  # Stacks store it, in the scope of a `Barrier`.

# For each component, how many updates had begun before this one. Empty in a destroy, which checks nothing.
_BEGUN: dict[str, int] = {}


def _result(inputs: Props, problems: Iterable[Problem] = ()) -> dynamic.CheckResult:
    return dynamic.CheckResult(inputs, [dynamic.CheckFailure("", str(problem)) for problem in problems])


class _Memory(dynamic.ResourceProvider):
    serialize_as_secret_always = False

    def check(self, _olds: Props, news: Props) -> dynamic.CheckResult:
        problems = transitions.too_new(_olds)
        return _result(dict(_olds), problems) if problems else self.judge(_olds, news)

    def judge(self, _olds: Props, news: Props) -> dynamic.CheckResult:
        raise NotImplementedError

    def create(self, props: Props) -> dynamic.CreateResult:
        return dynamic.CreateResult("memory", dict(props))

    def update(self, _id: str, _olds: Props, _news: Props) -> dynamic.UpdateResult:
        return dynamic.UpdateResult(dict(_news))


class IdentityProvider(_Memory):
    def judge(self, _olds: Props, news: Props) -> dynamic.CheckResult:
        asked: Props = {"name": None, "name_prefix": None, "creator_admin": None, **plain(news["wish"])}
        asked["generation"] = int(asked["generation"])  # The engine has only floats.
        wish = Wish(**asked)
        old = Record.loads(_olds["record"]) if _olds else None
        if old and (problems := transitions.too_new(old.later)):
            return _result(dict(_olds), problems)
        record, problems = transitions.next_record(old, wish)
        if not old and (renamed := plain(news.get("renamed"))):
            problems.append(Problem((), renamed))
        return _result({"record": record.dumps()}, problems)


class Identity(dynamic.Resource, module="eks-components", name="Identity"):
    """Precedes all of a cluster. Keeps its name and first deployer, and refuses what would replace it."""

    record: Output[str]

    def __init__(
        self, name: str, wish: Mapping[str, Any], renamed: Input[str], opts: ResourceOptions
    ) -> None:
        """`renamed` is the refusal to give if the stack has no record under this name."""
        super().__init__(IdentityProvider(), name, {"wish": wish, "renamed": renamed, "record": None}, opts)


class AppliedProvider(_Memory):
    def judge(self, _olds: Props, news: Props) -> dynamic.CheckResult:
        problems = transitions.refused_steps(plain(_olds), plain(news))
        passing = ("allow_rollback", "newer", "is_new", "unapplied")
        return _result({key: value for key, value in news.items() if key not in passing}, problems)


class Applied(dynamic.Resource, module="eks-components", name="Applied"):
    """Follows the cluster, so it records only what succeeded, and a failed upgrade can be reverted."""

    def __init__(self, name: str, settings: Mapping[str, Any], opts: ResourceOptions) -> None:
        super().__init__(AppliedProvider(), name, dict(settings), opts)


class PinProvider(_Memory):
    def judge(self, _olds: Props, news: Props) -> dynamic.CheckResult:
        if news.get("peek"):
            return _result({key: _olds.get(key, "") for key in ("key", "value")})
        stays = _olds and not news["follow"] and _olds["key"] == news["key"]
        kept = {"key": news["key"], "value": _olds["value"] if stays else news["value"]}
        problems = []
        if place := news.get("place"):
            kept["place"] = place
        if _olds and news.get("refusal_to_move") and _olds.get("place") != place:
            problems.append(Problem((), news["refusal_to_move"]))
        if news.get("recall"):
            moved = _olds and plain(_olds["value"]) != plain(kept["value"])
            kept["previous"] = _olds["value"] if moved else _olds.get("previous", "")
        return _result(kept, problems)


class Pin(dynamic.Resource, module="eks-components", name="Pin"):
    """Keeps the first `value` that it saw until `key` changes, unless it is told to `follow`."""

    value: Output[str]

    def __init__(
        self,
        name: str,
        *,
        key: Input[str],
        value: Input[str],
        follow: bool,
        opts: ResourceOptions,
        place: str | None = None,
        refusal_to_move: str | None = None,
    ) -> None:
        """`refusal_to_move` is given if `place` is not that of the last update."""
        props = {"key": key, "value": value, "follow": follow}
        super().__init__(
            PinProvider(), name, props | {"place": place, "refusal_to_move": refusal_to_move}, opts
        )


class LockProvider(_Memory):
    def create(self, props: Props) -> dynamic.CreateResult:
        return super().create({**props, "stored": True})

    def update(self, _id: str, _olds: Props, _news: Props) -> dynamic.UpdateResult:
        return super().update(_id, _olds, {**_news, "stored": True})

    def diff(self, _id: str, _olds: Props, _news: Props) -> dynamic.DiffResult:
        """The engine stores new inputs even for no change, so counting updates shows in no preview."""
        scopes = {str(props.get("scope")) for props in (_olds, _news)}
        if len(scopes) > 1 and all(scope.startswith(OF_GENERATION) for scope in scopes):
            return dynamic.DiffResult(changes=True, replaces=["scope"])
        if runs.STAGE not in _news:
            return dynamic.DiffResult()
        return dynamic.DiffResult(changes=any(_olds.get(key) != _news.get(key) for key in runs.SHOWN))

    def read(self, id_: str, props: Props) -> dynamic.ReadResult:
        if runs.STAGE not in props:
            return dynamic.ReadResult(id_, props)
        return dynamic.ReadResult(id_, {**runs.refreshed(props), "stored": True}, runs.refreshed(props))

    def delete(self, _id: str, _props: Props) -> None:
        if _props.get("refusal_to_go") and not _BEGUN:
            raise RuntimeError(_props["refusal_to_go"])

    def judge(self, _olds: Props, news: Props) -> dynamic.CheckResult:
        old, new = plain(_olds), plain(news)
        if runs.STAGE in new:
            kept, refusals = runs.judge(old, new, _BEGUN)
            unknown = {key: news[key] for key, value in kept.items() if value == UNKNOWN}
            return _result(kept | unknown, refusals)
        problems = []
        if old and new.get("refusal") and old.get("scope") == new.get("scope"):
            changes = transitions.changed(old["fixed"], new["fixed"])
            problems = [Problem((setting,), new["refusal"]) for setting in changes]
        if old and new.get("notice") and transitions.changed(old["watched"], new["watched"]):
            print(f"warning: {new['notice']}", file=sys.stderr, flush=True)  # The engine shows it.
        problems += transitions.refused_skew(old.get("versions", {}), new["versions"])
        sticky = new.get("sticky", {})
        problems += [Problem((), sticky[key]) for key in old.get("was_set", {}) if sticky.get(key)]
        kept = {key: news[key] for key in ("scope", "fixed", "watched", "versions")}
        if "rule" in new:
            before = json.loads(old.get("kept", "{}")) if old else None
            facts, found = pkgutil.resolve_name(new["rule"])(before, new["kept"])
            kept["kept"] = json.dumps(facts, sort_keys=True)
            problems += found
        if was_set := {key: True for key, refusal in sticky.items() if not refusal}:
            kept["was_set"] = was_set
        return _result(kept, problems)
