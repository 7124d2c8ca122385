"""The three ways to plan: a function, a spec, a project."""

import json
from collections.abc import Mapping
from contextlib import suppress
from os import PathLike
from pathlib import Path
from typing import Any, TypedDict, Unpack

from eks_components.errors import InputError
from eks_components.facts.regions import DEFAULT_REGION
from eks_components.spec import ClusterSpec, load_spec, parse_spec
from eks_components.testing import catalog, spelling
from eks_components.testing.account import DEFAULT_ACCOUNT, Account
from eks_components.testing.deployed import Deployed
from eks_components.testing.mocks import LookupAnswer, Mocks, OutputsAnswer
from eks_components.testing.project import Project
from eks_components.testing.records import is_token
from eks_components.testing.result import Plan
from eks_components.testing.runner import Deployment, Program, run


class Options(TypedDict, total=False):
    """What all three functions accept."""

    preview: bool
    """True: a first preview, where computed outputs are unknown. Default: they get placeholders."""
    region: str
    """The default provider's region. Default: `aws:region` of the config, or eu-west-1."""
    account: str
    stack: str
    project: str
    config: Mapping[str, Any]
    """Stack config. A key with no namespace belongs to the project."""
    outputs: Mapping[str, OutputsAnswer]
    """By resource type: outputs to lay over the placeholders, or a function of the `Resource`."""
    lookups: Mapping[str, LookupAnswer]
    """By function (`ec2.getSubnet`): results to lay over the placeholders, or a function of the `Lookup`."""
    stacks: Mapping[str, Mapping[str, Any]]
    """By stack name: the outputs that a `StackReference` finds."""
    previous: Plan
    """An earlier plan. Dynamic resources meet it as their state, so that guards judge the change."""
    deployed: bool
    """Lookups find what `previous` made, and a resource that is replaced gets a new id. For `diff`."""
    deployer: str
    """The ARN of the caller's role or user."""
    run_dynamic: bool
    """True runs every dynamic provider in full. Default: only this library's run, and only their `check`."""


def plan(program: Program, **options: Unpack[Options]) -> Plan:
    """Run a function that makes resources, with no engine, account or network."""
    __tracebackhide__ = True
    return _plan(program, Path.cwd(), options)


def plan_spec(
    spec: ClusterSpec | Mapping[str, Any] | str | PathLike[str], **options: Unpack[Options]
) -> Plan:
    """Plan `Platform("cluster", spec)` from a `ClusterSpec`, a mapping or a file."""
    __tracebackhide__ = True
    from eks_components import Platform

    if isinstance(spec, str | PathLike):
        checked = load_spec(Path(spec))
    else:
        checked = spec if isinstance(spec, ClusterSpec) else parse_spec(spec)
    _put_subnets_in_vpc(checked, options)
    return plan(lambda: Platform("cluster", checked), **options)


def plan_project(directory: str | PathLike[str], **options: Unpack[Options]) -> Plan:
    """Plan the project in `directory`, with `config` laid over the config of `stack`."""
    __tracebackhide__ = True
    project = Project.load(Path(directory))
    name = options.setdefault("project", project.name)
    if "stack" in options:
        project.check_stack(options["stack"], needs_file="config" not in options)
    on_disk = project.config(options.get("stack", "dev"))
    options["config"] = _qualified(on_disk, name) | _qualified(options.get("config", {}), name)
    with suppress(InputError):  # The program says what is wrong with its spec, if it reads one.
        _put_subnets_in_vpc(load_spec(project.stack_file(options.get("stack", "dev"))), options)
    return _plan(project.run, project.root, options)


def _put_subnets_in_vpc(spec: ClusterSpec, options: Options) -> None:
    if isinstance(vpc_id := spec.network.vpc_id, str):
        in_vpc: dict[str, LookupAnswer] = {"aws:ec2/getSubnet:getSubnet": lambda _: {"vpcId": vpc_id}}
        options["lookups"] = {**in_vpc, **options.get("lookups", {})}


def _plan(program: Program, root: Path, options: Options) -> Plan:
    __tracebackhide__ = True
    if unknown := sorted(set(options) - set(Options.__annotations__)):
        raise TypeError(
            f"Unknown option {unknown[0]!r}. The options are: {', '.join(Options.__annotations__)}."
        )
    project = options.get("project", "eks-components")
    config = _qualified(options.get("config", {}), project)
    config["aws:region"] = options.get("region") or config.get("aws:region", DEFAULT_REGION)
    previous = options.get("previous")
    account = Account(
        options.get("account", DEFAULT_ACCOUNT),
        config["aws:region"],
        subnets=dict(previous.subnets) if previous and options.get("deployed") else {},
        deployer=options.get("deployer"),
    )
    mocks = Mocks(
        account,
        preview=options.get("preview", False),
        outputs=options.get("outputs", {}),
        lookups=options.get("lookups", {}),
        stacks=options.get("stacks", {}),
        previous={resource.urn: resource for resource in previous.resources} if previous else {},
        run_dynamic=options.get("run_dynamic", False),
        deployed=Deployed(previous.resources if previous else []) if options.get("deployed") else None,
    )
    result = run(program, Deployment(project, options.get("stack", "dev"), config, str(root), mocks))
    _check_answers(options, result)
    return result


def _check_answers(options: Options, result: Plan) -> None:
    """An answer under a name that does not exist would be left out without a word."""
    types = {resource.type for resource in (*result.resources, *result.reads)}
    for wanted, answer in options.get("outputs", {}).items():
        tokens = spelling.types_named(wanted, types)
        if not callable(answer) and len(tokens) == 1:
            named = {key: value for key, value in answer.items() if key != "id"}
            spelling.check_answer(named, catalog.resource_class(tokens[0]), tokens[0])
    called = {lookup.token for lookup in result.lookups}
    for wanted, found in options.get("lookups", {}).items():
        spelling.check_function(wanted, called)
        tokens = [token for token in called if is_token(token, wanted)]
        if not callable(found) and len(tokens) == 1:
            spelling.check_answer(found, catalog.result_class(tokens[0]), tokens[0])
    read = {each.id for each in result.reads if each.type == "pulumi:pulumi:StackReference"}
    given = options.get("stacks", {}).keys()
    for name in sorted(given - read):
        if fix := spelling.suggestion(name, read - given):
            raise InputError(f"stacks: the program reads no stack {name!r}. {fix}")


def _qualified(config: Mapping[str, Any], project: str) -> dict[str, str]:
    return {
        key if ":" in key else f"{project}:{key}": value if isinstance(value, str) else _json(value)
        for key, value in config.items()
    }


def _json(value: Any) -> str:
    return json.dumps(value, default=str)
