"""`eks-components policy`."""

from eks_components.cli import own_rules
from eks_components.cli.arguments import require_extra


def command(rules: own_rules.RuleFiles = None) -> None:
    """Print the policy pack's directory, for `--policy-pack`.

    Use it as `pulumi preview --policy-pack "$(eks-components policy)"`.
    """
    require_extra("policy")

    from eks_components.policy.directory import write_pack

    own_rules.read(rules or ())  # So that a mistake in them shows here, and not as a plugin that died.
    print(write_pack(rules or ()))
