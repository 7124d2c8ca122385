"""A program under the Mocks class of Pulumi's guide to unit tests. Prints what it made, as JSON.

It is run in a process of its own, since `set_mocks` cannot be undone.
"""

import json
import sys

import pulumi

from eks_components import Platform

EXPORTS = (
    "name",
    "arn",
    "version",
    "endpoint",
    "vpc_id",
    "oidc_issuer",
    "kubeconfig",
    "cluster_security_group_id",
    "control_plane_security_group_id",
    "node_security_group_id",
)


class Mocks(pulumi.runtime.Mocks):
    def __init__(self, given):
        self.given, self.made = given, []

    def new_resource(self, args):
        self.made.append({"type": args.typ, "name": args.name, "inputs": args.inputs})
        return [f"{args.name}_id", {**args.inputs, **self.given.get(args.typ, {})}]

    def call(self, args):
        return self.given.get(args.token, {})


def main(spec, given, preview):
    mocks, outputs = Mocks(given), {}
    pulumi.runtime.set_mocks(mocks, preview=preview)

    @pulumi.runtime.test
    def program():
        platform = Platform("p", spec)
        platform.add_workload_identity("added", {"namespace": "added", "service_account": "app"})
        platform.kubernetes_provider()
        values = {name: getattr(platform, name) for name in EXPORTS}
        values["groups"] = [[g.name, g.auto_scaling_group_name] for g in platform.node_groups.values()]
        values["export"] = platform.ref.export()
        return pulumi.Output.from_input(values).apply(outputs.update)

    program()
    print(json.dumps({"made": mocks.made, "outputs": outputs}, default=str))


if __name__ == "__main__":
    main(**json.load(sys.stdin))
