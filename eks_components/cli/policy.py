"""`eks-components policy`."""

import typer

from eks_components.cli.exits import refusing_bad_input, require_extra


def command() -> None:
    """Print the policy pack's directory, for `pulumi preview --policy-pack DIR`."""
    require_extra("policy")

    from eks_components.policy.directory import write_pack

    with refusing_bad_input():
        typer.echo(write_pack())
