"""What each pending operation of a state calls for. Nothing here calls AWS."""

import shlex
from collections.abc import Iterator
from dataclasses import dataclass, replace

from eks_components.facts import tokens
from eks_components.rehearsal.exported import Export, Resource, revealed
from eks_components.rehearsal.nouns import noun_of
from eks_components.rehearsal.recovery import cluster, network
from eks_components.rehearsal.recovery.recipe import ID, Command, Given, Recipe, Unreadable, literal

RECIPES = cluster.RECIPES | network.RECIPES
MADE_TWICE_WITH_NO_HARM = {
    "autoscaling/tag",
    "cloudwatch/eventTarget",
    "ec2/tag",
    "eks/accessPolicyAssociation",
    "iam/rolePolicy",
    "iam/rolePolicyAttachment",
    "sqs/queuePolicy",
}
_SCOPES = ("clusterName", "routeTableId")  # Some names are unique only inside one of these.
_MAKE_NOTHING = ("pulumi-python:dynamic/eks-components:", "pulumi:")


@dataclass(frozen=True)
class Task:
    operation: str
    resource: Resource
    login: dict[str, str]
    """The region, profile and role of its provider, where the state has them."""
    account: str | None
    recipe: Recipe | None = None
    """None if no command is needed, or none is known."""
    remark: str = ""
    is_manual: bool = False

    @property
    def title(self) -> str:
        name = self.resource["urn"].split("::", 3)[3]
        return (
            f"{self.operation} {noun_of(self.resource['type'])} {name if name.isprintable() else repr(name)}"
        )

    def shell(self, command: Command, id_: str = "") -> str:
        """To paste into a shell."""
        where = [
            word
            for key in ("region", "profile")
            if key in self.login
            for word in (f"--{key}", self.login[key])
        ]
        words = ["aws", *command.arguments(id_ or ID), *where]
        return " ".join(f'"{ID}"' if word == ID else shlex.quote(word) for word in words)

    def instructions(self) -> Iterator[str]:
        if not (recipe := self.recipe):
            yield self.remark
            return
        if role := self.login.get("role_arn"):
            yield f"Sign in as {role}."
        if recipe.among:
            yield from ("List what it could be:", f"  {self.shell(recipe.among)}")
            yield "Set `id` to each in turn. It is the one for which this prints a row:"
        else:
            yield "Look for it:" if recipe.exact else "Look for it, and set `id` to the id that this prints:"
        yield f"  {self.shell(recipe.look, recipe.exact)}"
        yield f"If it is there, and is not older than the killed run, delete it. {recipe.caution}".strip()
        yield from (f"  {self.shell(command, recipe.exact)}" for command in recipe.delete)


def kind_of(resource: Resource) -> str:
    """`eks/nodeGroup` for `aws:eks/nodeGroup:NodeGroup`."""
    return str(resource["type"]).partition(":")[2].partition(":")[0]


def tasks_of(export: Export) -> list[Task]:
    return [_task(export, operation, resource) for operation, resource in export.pending]


def _task(export: Export, operation: str, resource: Resource) -> Task:
    profile = export.settings_for(resource).get("profile")
    stated = {"region": export.region_of(resource), "profile": profile, "role_arn": export.role_for(resource)}
    login = {key: value for key, value in stated.items() if value and isinstance(value, str)}
    task = Task(operation, resource, login, export.account_of(resource))
    kind = kind_of(resource) if resource["type"].startswith("aws:") else None
    if operation != "creating":
        return replace(task, remark="Nothing to do: the refresh finds out how far it got.")
    if (
        kind in MADE_TWICE_WITH_NO_HARM
        or resource["type"].startswith(_MAKE_NOTHING)
        or _is_aws_auth(resource)
    ):
        return replace(task, remark="Nothing to do: it can be made again with no harm.")
    try:
        if kind not in RECIPES:
            raise Unreadable(f"no commands are known for {resource['type']}")
        given = Given(revealed(resource.get("inputs", {})))
        recipe = RECIPES[kind](given)
        in_use = _in_use(export, task, given, recipe)
    except Unreadable as error:
        remark = f"Look for it yourself, and delete it unless the state has it: {error}."
        return replace(task, remark=remark, is_manual=True)
    if recipe.exact in in_use:
        return replace(task, remark=f"Nothing to do: {recipe.exact} is in the state, so it is in use.")
    return replace(task, recipe=_sparing(recipe, in_use))


def _is_aws_auth(resource: Resource) -> bool:
    is_config_map = resource["type"] in (tokens.CONFIG_MAP, tokens.CONFIG_MAP_PATCH)
    return is_config_map and "eks-components:index:AwsAuth$" in resource["urn"]


def _in_use(export: Export, task: Task, given: Given, recipe: Recipe) -> list[str]:
    """The ids in the state: of what was being replaced, of what a later run made, and of all alike."""
    ids = []
    for each in export.resources:
        if each["type"] == task.resource["type"]:
            has = Given(revealed(each.get("inputs", {}) | each.get("outputs", {})) | {"id": each.get("id")})
            if all(has.get(key) == given.get(key) for key in _SCOPES):
                ids.append(has.get(recipe.output))
    return sorted(set(filter(None, ids)))


def _sparing(recipe: Recipe, in_use: list[str]) -> Recipe:
    """A search that never prints what is in use, whoever runs it."""

    def less(command: Command, id_: str) -> Command:
        return replace(command, query=f"{command.query} | [?!contains({literal(in_use)}, {id_})]")

    if recipe.exact or not in_use:
        return recipe
    if recipe.among:
        return replace(recipe, among=less(recipe.among, "@"))
    return replace(recipe, look=less(recipe.look, "@[0]"))
