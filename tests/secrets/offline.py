"""Plans a program with secrets, and keeps all that the engine would store or show."""

import json
from dataclasses import dataclass, field

import pulumi
from google.protobuf.json_format import MessageToDict

from eks_components import Platform, spec_from_config
from eks_components.spec.secret_settings import with_leaves
from eks_components.testing import plan
from eks_components.testing.monitor import Monitor
from tests.secrets.support import in_the_clear

KEY = "eks-components:cluster"
_STORED = ("RegisterResource", "ReadResource", "RegisterResourceOutputs")


def deploy(spec):
    platform = Platform("cluster", spec)
    pulumi.export("kubeconfig", platform.kubeconfig)
    pulumi.export("cluster", platform.ref.export())
    pulumi.export("karpenter", platform.karpenter and platform.karpenter.values)


def configure(directory, data, paths):
    """As after `pulumi config set --secret --path` of each of `paths`. With None there is no stack file."""
    if paths is not None:
        written = with_leaves(data, {path: {"secure": "v1:ciphertext"} for path in paths})
        (directory / "Pulumi.dev.yaml").write_text(json.dumps({"config": {KEY: written}}))

    def read():
        text = data if isinstance(data, str) else json.dumps(data)
        pulumi.runtime.set_all_config({KEY: text, "aws:region": "eu-west-1"}, [KEY])
        return spec_from_config()

    return read


@dataclass
class Watched:
    """Plans, and records the requests that the engine would get, with their secrets still marked."""

    requests: list = field(default_factory=list)

    def install(self, monkeypatch):
        for method in _STORED:
            monkeypatch.setattr(Monitor, method, self._recording(getattr(Monitor, method)))
        return self

    def _recording(self, method):
        def record(monitor, request):
            self.requests.append(MessageToDict(request))
            return method(monitor, request)

        return record

    def plan(self, program, **options):
        self.requests.clear()
        self.result = plan(program, **options)
        return self.result

    def shown(self):
        """The requests, the warnings, and what providers and guards made of the inputs."""
        made = []
        for resource in (resource for resource in self.result.resources if resource.custom):
            request = next(r for r in self.requests if (r.get("type"), r.get("name")) == _key(resource))
            secret = {*resource.secret_inputs, *request.get("additionalSecretOutputs", ())}
            made += [resource.id, {k: v for k, v in resource.inputs.items() if k not in secret}]
            made.append({key: value for key, value in resource.outputs.items() if key not in secret})
        return in_the_clear([self.requests, self.result.warnings, made])


def _key(resource):
    return resource.type, resource.name


def inputs(result):
    """What the providers are asked for. They overwrite `tagsAll`, of which a guard also keeps a digest."""
    left_out = ("tagsAll", "digests")
    return {r.urn: {k: v for k, v in r.inputs.items() if k not in left_out} for r in result.resources}
