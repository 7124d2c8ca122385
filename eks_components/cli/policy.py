"""`eks-components policy`."""

from eks_components.cli.arguments import require_extra


def command() -> None:
    """Print the policy pack's directory, for `--policy-pack`.

    Use it as `pulumi preview --policy-pack "$(eks-components policy)"`.
    """
    require_extra("policy")

    from eks_components.policy.directory import write_pack

    print(write_pack())
