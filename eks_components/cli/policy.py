"""`eks-components policy`."""

from argparse import ArgumentParser

from eks_components.cli.arguments import require_extra


def add_arguments(parser: ArgumentParser) -> None:
    """It takes none."""


def command() -> int:
    """Use it as `pulumi preview --policy-pack "$(eks-components policy)"`."""
    require_extra("policy")

    from eks_components.policy.directory import write_pack

    print(write_pack())
    return 0
