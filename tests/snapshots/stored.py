"""A stack as a release left it: that release's project, and the state after its `pulumi up`."""

import gzip
import json
from dataclasses import dataclass
from pathlib import Path

from eks_components.rehearsal.restore.restoring import restore
from eks_components.rehearsal.restore.start import Start
from tests.support.repository import PROJECT

RELEASES = Path(__file__).parent / "releases"
THIS_RELEASE = RELEASES / PROJECT["version"]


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
        start = Start.read(self.file)
        restored = restore(sandbox, start)
        assert [str(record) for record in start.records if record.problem or record.gap.dropped] == []
        stack = sandbox.stack(program=self.project, name=self.stack)
        stack.import_(restored.export)
        return stack
