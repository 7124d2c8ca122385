"""Which changes of access are allowed. Each rule takes what the last update kept and what is asked now."""

from collections.abc import Mapping
from typing import Any

from eks_components.errors import Problem
from eks_components.render.names import without_path
from eks_components.render.transitions import UNKNOWN

Facts = dict[str, Any]
Judgement = tuple[Facts, list[Problem]]

NO_ACCESS, SOME_ACCESS, ADMIN = range(3)


def principal_key(arn: str) -> str:
    """What all spellings of one role or user share."""
    return without_path(arn).lower()


def deployer_stays(old: Facts | None, new: Facts) -> Judgement:
    """`grants` pairs principals with their level. `deployer` lists whom this update can act as."""
    levels = {principal_key(arn): int(level) for arn, level in new["grants"]}
    if not old or new["hand_over"] or UNKNOWN in (*levels, *new["deployer"]):
        return {"levels": levels}, []

    def best(granted: Mapping[str, int]) -> int:
        return max(granted.get(principal_key(arn), NO_ACCESS) for arn in new["deployer"])

    if best(levels) >= best(old["levels"]):
        return {"levels": levels}, []
    arn = max(new["deployer"], key=lambda arn: old["levels"].get(principal_key(arn), NO_ACCESS))
    message = (
        f"this would lock out the deployer: {arn} would lose its access to the cluster. List it in `admins` "
        "too. To hand the cluster over, have one of the other admins deploy this, or set `hand_over: true`."
    )
    return {"levels": levels}, [Problem(("admins",), message)]


def rows_have_entries(old: Facts | None, new: Facts) -> Judgement:
    """While aws-auth counts, `rows` has those that need an entry, by kind. After that come `entries`."""
    if "rows" in new:
        return (new if new["rows"] != UNKNOWN else old or {}), []
    if UNKNOWN in new["entries"] or (old or {}).get("mode", new["live_mode"]) == "CONFIG_MAP":
        return old or {}, []  # A move that skips a step is refused as that.
    moves = new["live_mode"] == "API_AND_CONFIG_MAP"
    if not moves and (not old or old["mode"] == "API"):
        return old or {}, []
    if not old:
        message = (
            "the rows of aws-auth have not been recorded, so it cannot be told who would lose access. First "
            "deploy once in API_AND_CONFIG_MAP: with no `aws_auth: false`, or with an AwsAuth if the "
            "cluster is composed by hand."
        )
        return {}, [Problem(("auth_mode",), message)]
    entries = set(map(principal_key, new["entries"]))
    problems = [
        Problem(("auth_mode",), f"EKS ignores aws-auth in API mode, and cannot go back. {_lost(who, kind)}")
        for who, kind in sorted(old["rows"].items())
        # An entry is made after the change of mode. People can wait for that, and nodes cannot.
        if kind == "nodes" or principal_key(who) not in entries
    ]
    return old | {"mode": "API"}, problems  # The rows stay for a retry, in case the move fails.


def _lost(who: str, kind: str) -> str:
    subject, entry = {
        "account": (f"The account {who}", "list its principals in `access_entries` and remove its row"),
        "nodes": (f"Nodes with the role {who}", "give it an entry of their `type`, or remove its row"),
    }.get(kind, (who, "give it a place in `access_entries`, or remove its row"))
    return (
        f"{subject} would lose access. Stay in API_AND_CONFIG_MAP, {entry} "
        "(with kubectl, if the spec does not list it), and deploy that first."
    )


def nodes_keep_access(old: Facts | None, new: Facts) -> Judgement:
    """`users` gives the `role` of each user of one, and whether EKS has it `managed`.

    A role has one row and one entry. EKS makes and removes them for managed users, and we for the others.
    A user that `imports_entry` takes over the one that EKS made.
    """
    before = old["users"] if old and old["generation"] == new["generation"] else {}
    users = {
        name: before[name] if user["role"] == UNKNOWN else user | {"role": principal_key(user["role"])}
        for name, user in new["users"].items()
        if user["role"] != UNKNOWN or name in before
    }
    had_entries = bool(old and old["has_entries"])
    imported = {user["role"] for user in users.values() if user.get("imports_entry") and not user["managed"]}
    refusals = (
        _loss(_sides(before, role), _sides(users, role), new["users"], had_entries, new["has_entries"])
        for role in sorted({user["role"] for user in before.values()} - imported)
    )
    return new | {"users": users}, [Problem(("role_arn",), text) for text in refusals if text]


def _sides(users: Facts, role: str) -> tuple[list[str], list[str]]:
    """The managed users of a role, and the others."""
    names = sorted(name for name, user in users.items() if user["role"] == role)
    return [n for n in names if users[n]["managed"]], [n for n in names if not users[n]["managed"]]


def _loss(
    was: tuple[list[str], list[str]],
    now: tuple[list[str], list[str]],
    staying: Facts,
    had_entries: bool,
    has_entries: bool,
) -> str | None:
    (was_managed, was_own), (managed, own) = was, now
    if not has_entries:
        if was_managed and not managed and (own or was_own):
            return (
                f"EKS removes a role's row from aws-auth with its last managed user, {was_managed[0]}, "
                f"and the nodes of {(own or was_own)[0]} need that row. {_apart(own or was_own)}"
            )
    elif had_entries and was_own:
        if not own and (needy := managed or [name for name in was_managed if name in staying]):
            return (
                f"the access entry of a role goes with {was_own[0]}, and the nodes of {needy[0]} need that "
                f"entry. {_apart(needy)}"
            )
    elif was_managed and own:
        return (
            f"EKS makes the access entry for the role of {was_managed[0]}, so {own[0]} cannot have one for "
            f"the same role. {_apart(own)}"
        )
    return None


def _apart(names: list[str]) -> str:
    return f"First give {' and '.join(names)} another role, deploy only that, and let the nodes be replaced."
