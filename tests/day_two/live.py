"""A live cluster, and the means to change it and to look at it."""

from contextlib import contextmanager
from pathlib import Path

from ruamel.yaml import YAML

from eks_components.rehearsal import Rehearsal
from tests.support.specs import SMALL, edited, loadable

PROGRAM = Path(__file__).parent / "programs" / "platform_and_more.py"


class Live:
    def __init__(self, sandbox, config=None, **settings):
        self.sandbox, self.cloud = sandbox, sandbox.cloud
        self.eks = sandbox.client("eks")
        self.rehearsal = Rehearsal(sandbox, PROGRAM, config=config)
        self.stack = self.rehearsal.stack
        self.spec = edited(SMALL, settings)

    def created(self):
        self.change()
        assert all(node.ready for node in self.cloud.nodes())
        return self

    def attempt(self, *flags, role=None, **edits):
        """`up` with no preview. The edits are forgotten afterwards."""
        step = self.rehearsal.deploy(
            loadable(edited(self.spec, edits)), flags=flags, role=role, preview=False
        )
        print(step)
        return step

    def change(self, *flags, role=None, **edits):
        """The same, which must succeed and break no invariant. The edits stay."""
        step = self.attempt(*flags, role=role, **edits)
        assert step.result == "ok", step.output
        self.spec = edited(self.spec, edits)
        assert not step.violations, str(step)
        return step

    def preview(self, *flags, **edits):
        self.stack.set_spec(loadable(edited(self.spec, edits)))
        return self.stack.preview(*flags)

    def refusal(self, *flags, **edits):
        """What a plain preview says as it fails."""
        result = self.preview(*flags, **edits)
        assert not result.ok, result.output
        assert "Traceback" not in result.output
        return "\n".join(result.errors)

    def destroy(self):
        report = self.rehearsal.finish()
        found = (report.destroy.result, report.destroy.violations, report.leftovers)
        assert found == ("ok", [], []), report.ending()
        return report.destroy

    @contextmanager
    def configured(self, **config):
        for key, value in config.items():
            self.stack.set_config(key, value)
        try:
            yield
        finally:
            for key, value in config.items():
                self.stack.set_config(key, type(value)())

    @contextmanager
    def calls(self):
        """The calls to AWS that the block makes."""
        start, made = len(self.cloud.journal()), []
        yield made
        made += self.cloud.journal(start)

    @contextmanager
    def changing_nothing(self):
        with self.calls() as calls:
            yield
        assert [call for call in calls if call.mutating] == []

    def nodes(self, *keys):
        """Of the groups with these keys, or of all."""
        prefixes = tuple(f"cluster-{key}-" for key in keys) or ("",)
        return [node for node in self.cloud.nodes() if node.group.startswith(prefixes)]

    def instances(self, *keys):
        found = {node.instance_id for node in self.nodes(*keys)}
        assert found
        return found

    @property
    def cluster(self):
        (cluster,) = self.cloud.clusters()
        return self.eks.describe_cluster(name=cluster.name)["cluster"]

    def entries(self):
        return self.eks.list_access_entries(clusterName=self.cluster["name"])["accessEntries"]

    def rows(self, cluster=None):
        """aws-auth's roles, by name."""
        text = self.sandbox.kube_get("configmap/aws-auth", cluster=cluster)["data"]["mapRoles"]
        return {row["rolearn"].rpartition("/")[2]: row for row in YAML(typ="safe").load(text)}

    def can(self, who, *action):
        return self.sandbox.kubectl("auth", "can-i", *action, role=who).stdout.strip() == "yes"
