"""Serves the rules to the Pulumi engine, as a CrossGuard policy pack."""

from collections.abc import Mapping, Sequence
from typing import Any

from pulumi_policy import (
    EnforcementLevel,
    Policy,
    PolicyConfigSchema,
    PolicyPack,
    PolicyResource,
    ReportViolation,
    ResourceValidationArgs,
    ResourceValidationPolicy,
    StackValidationArgs,
    StackValidationPolicy,
)
from pulumi_policy.proxy import UnknownValueError

from eks_components.facts.wire import UNKNOWN
from eks_components.policy.config import schema_of
from eks_components.policy.own import OwnRules, load_rules
from eks_components.policy.rule import ConfiguredRule, Options, Rule
from eks_components.policy.rules import RULES
from eks_components.policy.stack import Node, Stack

NAME = "eks-components"

InputsByUrn = dict[str, dict[str, Any]]


class _ResourcePolicy(ResourceValidationPolicy):
    def __init__(self, rule: Rule) -> None:
        schema = PolicyConfigSchema(schema_of(rule))
        # Not `super()`: in a stack policy, one base would call the other with misplaced arguments.
        Policy.__init__(self, rule.name, rule.description, EnforcementLevel(rule.level), schema)
        self._rule = rule
        self._configured: ConfiguredRule | None = None

    def has_validation(self) -> bool:
        return True

    def has_remediation(self) -> bool:
        return False

    def validate(self, args: ResourceValidationArgs, report_violation: ReportViolation) -> None:
        if args.resource_type in self._rule.types:
            node = Node(args.urn, args.resource_type, args.name, _plain(args.props))
            self._judge(Stack([node]), args.get_config(), report_violation)

    def _judge(self, stack: Stack, options: Options, report_violation: ReportViolation) -> None:
        if self._configured is None:  # The engine configures a pack once, before the first resource.
            self._configured = ConfiguredRule(self._rule, _plain(options))
        for node, message in self._configured.findings(stack):
            report_violation(message, node.urn)


class _StackPolicy(_ResourcePolicy, StackValidationPolicy):
    """A stack policy that also listens to each resource, to learn its inputs.

    The engine shows a stack policy only outputs. On a first preview a Kubernetes resource has none,
    because its provider is not configured yet, and so aws-auth could not even be recognised.
    """

    def __init__(self, rule: Rule, inputs: InputsByUrn) -> None:
        super().__init__(rule)
        self._inputs = inputs

    def validate(
        self, args: ResourceValidationArgs | StackValidationArgs, report_violation: ReportViolation
    ) -> None:
        if isinstance(args, StackValidationArgs):
            self._judge(Stack(map(self._node, args.resources)), args.get_config(), report_violation)
        elif args.urn not in self._inputs:
            self._inputs[args.urn] = _plain(args.props)

    def _node(self, resource: PolicyResource) -> Node:
        outputs = _plain(resource.props)
        relatives = (*resource.dependencies, resource.provider)
        return Node(
            resource.urn,
            resource.resource_type,
            resource.name,
            inputs=self._inputs.get(resource.urn, outputs),
            outputs=outputs,
            depends_on=[relative.urn for relative in relatives if relative],
            property_dependencies={
                key: [source.urn for source in sources]
                for key, sources in resource.property_dependencies.items()
            },
            provider=resource.provider.urn if resource.provider else None,
            delete_before_replace=resource.opts.delete_before_replace,
            parent=resource.parent.urn if resource.parent else None,
            # The engine does not say, but all else has a provider or is one.
            is_component=not (resource.provider or resource.resource_type.startswith("pulumi:providers:")),
        )


def serve(own: OwnRules = ()) -> None:
    """Our rules and `own`, as one pack. Never returns: the engine ends the process."""
    inputs: InputsByUrn = {}
    rules = (*RULES, *load_rules(own))
    PolicyPack(NAME, [_ResourcePolicy(rule) if rule.types else _StackPolicy(rule, inputs) for rule in rules])


def _plain(value: Any) -> Any:
    """The SDK's proxies raise on an unknown value, which would stop a rule from judging the rest."""
    if isinstance(value, Mapping):
        return {key: _item(value, key) for key in value}
    if isinstance(value, Sequence) and not isinstance(value, str):
        return [_item(value, index) for index in range(len(value))]
    return int(value) if isinstance(value, float) and value.is_integer() else value  # It has only floats.


def _item(container: Any, key: str | int) -> Any:
    try:
        return _plain(container[key])
    except UnknownValueError:
        return UNKNOWN
