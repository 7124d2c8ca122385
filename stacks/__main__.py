import pulumi
import pulumi_aws as aws

from eks_components import ClusterSpec, Platform, spec_from_config

# The stack files hold example values. They work in the example account, which the sandbox and plans use.
EXAMPLE_ACCOUNT = "123456789012"
EXAMPLES = {
    "203.0.113.0/24": "is an example range, and would lock you out. Give the public address that you deploy "
    "from: pulumi config set --path 'cluster.endpoint.public_cidrs[0]' YOUR.ADDRESS/32",
    "111122223333": "is an example account. Give the ARNs of your own roles and users, or delete these.",
    "Z0123456789ABCDEFGHIJ": "is an example zone. Give a hosted zone of your own, or delete `external_dns`.",
    "ami-0123456789abcdef0": "is an example image. Give an AL2023 image of your own, or delete its group.",
}
NO_WAY_IN = (
    "aws-auth is written through the endpoint, which is private. Give `network` a VPC that you have a route "
    "to and list your range in `endpoint.private_cidrs`, or open it with `public` and `public_cidrs`."
)


def ask_for_key_pair(name: str) -> None:
    try:
        aws.ec2.get_key_pair(key_name=name)
    except Exception as error:  # The SDK has no narrower type.
        fix = "Give an EC2 key pair of your own, or delete `ssh_key`. Nothing was changed."
        raise pulumi.RunError(f"ssh_key: {name} could not be found ({error}). {fix}") from None


def ask_for_own_values(spec: ClusterSpec) -> None:
    """Stop before anything is built, where AWS would build the cluster first and fail afterwards."""
    written = pulumi.Config().require("cluster")
    needs = [f"{example} {advice}" for example, advice in EXAMPLES.items() if example in written]
    if spec.auth_mode != "API" and not (spec.endpoint.public or spec.endpoint.private_cidrs):
        needs.append(NO_WAY_IN)
    if needs and aws.get_caller_identity().account_id != EXAMPLE_ACCOUNT:
        heading = f"stacks/Pulumi.{pulumi.get_stack()}.yaml needs values of your own. Nothing was changed."
        raise pulumi.RunError("\n- ".join([heading, *needs]))
    if not needs:
        for name in {group.ssh_key for group in spec.node_groups.values() if group.ssh_key}:
            ask_for_key_pair(name)


spec = spec_from_config()
ask_for_own_values(spec)
platform = Platform("cluster", spec)

pulumi.export("cluster_name", platform.name)
pulumi.export("kubeconfig", platform.kubeconfig)
pulumi.export("cluster", platform.ref.export())
if platform.karpenter and not platform.karpenter.release:
    pulumi.export("karpenter_values", platform.karpenter.values)
