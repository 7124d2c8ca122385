"""Every question that the library asks AWS. Each is asked once."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import pulumi_aws as aws
from pulumi import Input, InvokeOptions, Output, ProviderResource

from eks_components.components.core import plain_mocks
from eks_components.render.iam import Place
from eks_components.render.subnets import UNSUPPORTED_ZONE_IDS


class Lookups:
    def __init__(self, provider: ProviderResource | None) -> None:
        self.provider = provider
        self.protected = False  # Whether the cluster whose parts share these is.
        self._answers: dict[str, Output[Any]] = {}

    def ask(self, function: Callable[..., Output[Any]], **args: Any) -> Output[Any]:
        """Call a provider function, unless it has been called with these arguments."""

        def once(resolved: dict[str, Any]) -> Output[Any]:
            key = f"{function.__module__} {resolved!r}"
            if key not in self._answers:
                self._answers[key] = plain_mocks.answered(self.ask_afresh(function, **resolved), resolved)
            return self._answers[key]

        return Output.from_input(args).apply(once)

    def ask_afresh(self, function: Callable[..., Output[Any]], **args: Any) -> Output[Any]:
        """Call a provider function whose answer this update may have changed."""
        return function(**args, opts=InvokeOptions(provider=self.provider))

    @cached_property
    def region(self) -> Output[str]:
        return self.ask(aws.get_region_output).apply(lambda answer: answer.region)

    @cached_property
    def partition(self) -> Output[str]:
        return self.ask(aws.get_partition_output).apply(lambda answer: answer.partition)

    @cached_property
    def place(self) -> Output[Place]:
        account = self.ask(aws.get_caller_identity_output).account_id
        return Output.all(self.partition, self.region, account).apply(lambda parts: Place(*parts))

    @cached_property
    def caller(self) -> Output[str]:
        """The deployer's role or user. A session's ARN lacks the role's path, which SSO roles have."""
        session = self.ask(aws.get_caller_identity_output).arn
        return self.ask(aws.iam.get_session_context_output, arn=session).apply(lambda a: a.issuer_arn)

    @cached_property
    def zones(self) -> Output[list[str]]:
        """The zones that can hold a control plane: no Local Zones, and none that EKS excludes."""
        answer = self.ask(
            aws.get_availability_zones_output,
            filters=[{"name": "opt-in-status", "values": ["opt-in-not-required"]}],
        )
        return answer.apply(
            lambda a: sorted(
                n for n, i in zip(a.names, a.zone_ids, strict=True) if i not in UNSUPPORTED_ZONE_IDS
            )
        )

    def subnets(self, ids: Any) -> Output[list[Any]]:
        answers: Output[list[Any]] = Output.from_input(ids).apply(
            lambda resolved: Output.all(*(self.ask(aws.ec2.get_subnet_output, id=id_) for id_ in resolved))
        )
        return answers.apply(plain_mocks.subnets)

    def parameter(self, name: Input[str]) -> Output[str]:
        """A public SSM parameter. The provider marks every value as secret; these are not."""
        return Output.unsecret(self.ask(aws.ssm.get_parameter_output, name=name).apply(lambda a: a.value))

    def instance_types(self, names: list[str]) -> Output[list[Any]]:
        return Output.all(*(self.ask(aws.ec2.get_instance_type_output, instance_type=name) for name in names))
