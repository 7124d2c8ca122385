"""A stack as a release left it: that release's project, and the state after its `pulumi up`."""

import gzip
import json
from dataclasses import dataclass
from pathlib import Path

from tests.snapshots.ids import Ids
from tests.support.repository import PROJECT

RELEASES = Path(__file__).parent / "releases"
THIS_RELEASE = RELEASES / PROJECT["version"]
REBUILD = Path(__file__).parent / "rebuild.py"

_SECRET = "4dabf18193072939515e22adb298388d"  # The key by which Pulumi marks one.


@dataclass(frozen=True)
class Stored:
    project: Path
    stack: str

    @classmethod
    def all(cls):
        files = sorted(RELEASES.glob("*/*.json.gz"))
        return [cls(file.parent, file.name.removesuffix(".json.gz")) for file in files]

    def __str__(self):
        return f"{self.project.name}-{self.stack}"

    @property
    def file(self):
        return self.project / f"{self.stack}.json.gz"

    def read(self):
        return json.loads(gzip.decompress(self.file.read_bytes()))

    def take(self, sandbox):
        stack = sandbox.stack(program=self.project, name=self.stack)
        stack.up(check=True)
        state = json.loads(stack.pulumi("stack", "export", "--show-secrets", check=True).stdout)
        for resource in state["deployment"]["resources"]:
            resource.pop("sourcePosition", None)  # A path on this machine.
        self.file.write_bytes(gzip.compress(json.dumps(state, indent=1).encode(), mtime=0))

    def restore(self, sandbox):
        """The stack, with its cloud, as if the release had just deployed it in this sandbox."""
        state = self.read()
        stack = sandbox.stack(program=self.project, name=self.stack)
        stack.import_(self._rebuild_cloud(sandbox, state, stack.region).swap(state))
        return stack

    def _rebuild_cloud(self, sandbox, state, region):
        sandbox.client("ec2", region).describe_images()  # The sandbox makes an image when it is looked up.
        file = sandbox.directory / f"{self}.json"
        file.write_text(json.dumps(state := _revealed(state)))
        builder = sandbox.stack(
            program=REBUILD, name=f"rebuild-{self}", region=region, config={"state": str(file)}
        )
        builder.up("--parallel=64", check=True)
        rebuilt = {resource["urn"].rpartition("::")[2]: resource for resource in builder.resources()}
        ids = Ids()
        for number, old in enumerate(state["deployment"]["resources"]):
            if old["type"].startswith(("aws:", "kubernetes:")) and not old.get("external"):
                new = rebuilt[str(number)]
                ids.learn(old["outputs"] | {"id": old["id"]}, new["outputs"] | {"id": new["id"]})
        return ids


def _revealed(value):
    if isinstance(value, dict):
        if _SECRET in value:
            return _revealed(json.loads(value["plaintext"]))
        return {key: _revealed(item) for key, item in value.items()}
    return [_revealed(item) for item in value] if isinstance(value, list) else value
