import base64
import io
import json
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from types import SimpleNamespace

import pytest

from eks_components import cli
from eks_components.adopt.terraform import adopt
from eks_components.testing import plan_spec
from tests.support.repository import ROOT

PROGRAMS = Path(__file__).parent / "terraform"
SHARED = ROOT.parent / "shared"
ACCOUNT = "arn:aws:iam::123456789012"
HEAD = "apiVersion: eksctl.io/v1alpha5\nkind: ClusterConfig\n"

needs_shared = pytest.mark.skipif(
    not SHARED.is_dir(), reason="the public samples are not beside the checkout"
)


def document(statement):
    return json.dumps({"Version": "2012-10-17", "Statement": [{"Effect": "Allow", **statement}]})


def made(spec):
    """What the first update of a spec would create in AWS or the cluster."""
    resources = plan_spec(spec).resources
    return [r for r in resources if r.type.startswith(("aws:", "kubernetes:")) and not r.import_id]


class Edited:
    def __init__(self, shape, directory):
        self.resources = json.loads((PROGRAMS / f"{shape}.state.json").read_text())["resources"]
        self._path = directory / "terraform.tfstate"

    def block(self, type_, name=None):
        return next(r for r in self.resources if r["type"] == type_ and name in (None, r["name"]))

    def values(self, type_, name=None, index=0):
        return self.block(type_, name)["instances"][index]["attributes"]

    def drop(self, *types):
        self.resources = [resource for resource in self.resources if resource["type"] not in types]

    def add(self, type_, name, values, module=None):
        block = {"mode": "managed", "type": type_, "name": name, "instances": [{"attributes": values}]}
        self.resources.append(block | {"module": module})
        return values

    def add_role(self, name, trust, module=None):
        arn = f"{ACCOUNT}:role/{name}"
        values = {"id": name, "name": name, "arn": arn, "path": "/", "assume_role_policy": document(trust)}
        return self.add("aws_iam_role", name, values, module)

    def add_policy(self, name, statement, *roles, module=None):
        arn = f"{ACCOUNT}:policy/{name}"
        for role in roles:
            attachment = {"role": role["name"], "policy_arn": arn}
            self.add("aws_iam_role_policy_attachment", f"{name}-{role['name']}", attachment, module)
        values = {"id": arn, "name": name, "arn": arn, "path": "/", "policy": document(statement)}
        return self.add("aws_iam_policy", name, values, module)

    def irsa(self, *accounts):
        """The statement that lets these service accounts of the cluster assume a role."""
        issuer = self.values("aws_eks_cluster")["identity"][0]["oidc"][0]["issuer"].removeprefix("https://")
        return {
            "Action": "sts:AssumeRoleWithWebIdentity",
            "Principal": {"Federated": f"{ACCOUNT}:oidc-provider/{issuer}"},
            "Condition": {"StringLike": {f"{issuer}:sub": [f"system:serviceaccount:{a}" for a in accounts]}},
        }

    def set_user_data(self, template, text):
        self.values("aws_launch_template", template)["user_data"] = base64.b64encode(text.encode()).decode()

    def mark(self, type_, name, attribute):
        self.block(type_, name)["instances"][0]["sensitive_attributes"] = [
            [{"type": "get_attr", "value": attribute}]
        ]

    def adopt(self, cluster=None):
        self._path.write_text(json.dumps({"version": 4, "resources": self.resources}))
        return adopt(self._path, cluster)


def run(*arguments):
    """A command's result. An exception that would be a traceback fails the test."""
    with redirect_stdout(io.StringIO()) as out, redirect_stderr(io.StringIO()) as err:
        code = cli.run([str(argument) for argument in arguments])
    return SimpleNamespace(exit_code=code, stdout=out.getvalue(), stderr=err.getvalue())
