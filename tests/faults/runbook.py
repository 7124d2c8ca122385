"""Recovery from a killed run, with the very commands that docs/recovery.md gives."""

import json
import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import compress

from tests.support.repository import ROOT

PAGE = (ROOT / "docs" / "recovery.md").read_text()
NOT_FOUND = re.compile(r"\([\w.]*(NotFound|NoSuchEntity|\.Unknown|InstanceRefreshInProgress)\w*\)")


def _recipes():
    """The commands for each kind of pending operation and of resource."""
    sections = re.findall(r"^### `(\w+)`.*?```sh\n(.*?)```", PAGE, re.DOTALL | re.MULTILINE)
    recipes = {}
    for operation, block in sections:
        for paragraph in block.split("\n\n"):
            heading, *commands = paragraph.replace("\\\n", "").strip().splitlines()
            recipes[operation, re.match(r"# ([\w/]+)", heading)[1]] = commands
    return recipes


RECIPES = _recipes()
NEED_NO_COMMAND = set(re.findall(r"`(\w+/\w+)`", re.search(r"need no command:(.*?)\n\n", PAGE, re.DOTALL)[1]))


def with_commands(kinds):
    """Those of which the page deletes what was half made."""
    return {kind for kind in kinds if ("creating", kind) in RECIPES}


def kind_of(resource):
    """`eks/nodeGroup` for `aws:eks/nodeGroup:NodeGroup`."""
    return resource["type"].split(":")[1]


@dataclass
class Runbook:
    sandbox: object
    stack: object

    def recover(self, since):
        """Steps 1 to 4. Returns the kinds of which something was deleted by hand."""
        self.stack.pulumi("cancel", "--yes", check=True)
        deployment = self.stack.export()["deployment"]
        pending = deployment.get("pending_operations", [])
        with ThreadPoolExecutor(8) as pool:  # Pulumi ran them side by side, so none depends on another.
            deleted = list(
                pool.map(lambda entry: self._settle(entry, since, deployment["resources"]), pending)
            )
        self.stack.refresh("--clear-pending-creates", "--parallel=64", check=True)
        return [kind_of(entry["resource"]) for entry in compress(pending, deleted)]

    def _settle(self, entry, since, resources):
        resource = entry["resource"]
        commands = RECIPES.get((entry["type"], kind_of(resource)))
        variables = {**_variables(inputs := resource.get("inputs", {})), **_derived(inputs), "since": since}
        known = [each for each in resources if each["type"] == resource["type"]]
        return bool(commands) and self._delete(commands, variables, known)

    def _delete(self, commands, variables, known):
        """`known` are the resources of this type that the state holds."""
        if "id" not in (naming := re.findall(r"\$\{?(\w+)", commands[-1])):
            theirs = (_variables(each["inputs"]) for each in known)
            is_known = any(all(each.get(key) == variables.get(key) for key in naming) for each in theirs)
            return not is_known and self._run(commands, variables)
        find, *delete = commands
        exact = variables.get("nodeGroupName") or variables.get("name")
        candidates = [exact] if exact and "$name$" not in find else self._find(find, variables)
        strays = [id_ for id_ in candidates if json.dumps(id_) not in json.dumps(known)]
        assert len(strays) <= 1, f"the page leaves a user to choose between {strays}"
        return any(self._run(delete, variables | {"id": id_}) for id_ in strays)

    def _find(self, command, variables):
        result = self.sandbox.run(["sh", "-ec", command], env=variables, check=True)
        assert result.stderr == ""  # A pipe hides the exit code.
        return result.stdout.split()

    def _run(self, commands, variables):
        """False if AWS answers "not found"."""
        result = self.sandbox.run(["sh", "-ec", "\n".join(commands)], env=variables)
        assert result.returncode == 0 or NOT_FOUND.search(result.stderr), f"{commands}\n{result.stderr}"
        return result.returncode == 0


def _derived(inputs):
    tags = inputs.get("tags") or {}
    if isinstance(tags, list):
        tags = {tag["key"]: tag["value"] for tag in tags}
    prefix = inputs.get("namePrefix") or inputs.get("nodeGroupNamePrefix") or ""
    return {"group": tags.get("eks-components/group", ""), "generated": str(len(prefix) + 26)}


def _variables(inputs):
    nested = [_variables(value) for value in inputs.values() if isinstance(value, dict)]
    own = {
        key: value if isinstance(value, str) else json.dumps(value)
        for key, value in inputs.items()
        if key.isidentifier() and not isinstance(value, dict | list)
    }
    return {key: value for level in (*nested, own) for key, value in level.items()}
