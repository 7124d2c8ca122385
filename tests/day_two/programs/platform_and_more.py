"""`Platform` from the stack's spec. Config adds to it, or takes a protection out for a negative control."""

import os

import pulumi

from eks_components import Platform, load_spec
from eks_components.components.cluster import live

config = pulumi.Config()
spec = load_spec(os.environ["SPEC_FILE"])


def without_guards(args):
    if args.type_.endswith(":Identity"):
        args.props["wish"]["fixed"] = {"encryption": "<unknown>"}
    elif args.type_.endswith(":Applied"):
        args.props["name"] = "a cluster that it has not seen"
    live.read = lambda *_: None


def without_upsert(args):
    if args.type_ == "pulumi:providers:kubernetes":
        args.props["upsert_existing_objects"] = None


def without_mutable_config_map(args):
    if args.type_ == "pulumi:providers:kubernetes":
        args.props["enable_config_map_mutable"] = None


def without_live_size(args):
    if args.type_ == "aws:eks/nodeGroup:NodeGroup":
        args.props["scaling_config"]["desired_size"] = spec.node_groups["managed"].desired_size


def without_confirmation(args):
    if args.name == "cluster-confirmed":
        args.props["digests"] = {}


def without_protected_guard(args):
    if args.name == "cluster-confirmed":
        args.opts.protect = False


def without_deleting_first(args):
    args.opts.delete_before_replace = None


def transform(args):
    globals()[f"without_{config.require('without')}"](args)
    return pulumi.ResourceTransformationResult(args.props, args.opts)


if config.get("without"):
    pulumi.runtime.register_stack_transformation(transform)

aliases = [pulumi.Alias(name=alias) for alias in config.get_object("aliases") or ()]
if config.get_bool("was_at_root"):
    aliases.append(pulumi.Alias(parent=pulumi.ROOT_STACK_RESOURCE))
parent = pulumi.ComponentResource("test:index:Team", "team") if config.get_bool("parent") else None
if config.get_bool("cluster_before"):
    Platform("before", spec)
opts = pulumi.ResourceOptions(aliases=aliases, parent=parent)
platform = Platform(config.get("name") or "cluster", spec, opts=opts)

if config.get_bool("second_cluster"):
    Platform("second", spec)

if workload := config.get("workload"):
    import pulumi_kubernetes

    if workload == "exported provider":
        provider = platform.kubernetes_provider()
    else:
        provider = pulumi_kubernetes.Provider("mine", kubeconfig=platform.kubeconfig)
    options = pulumi.ResourceOptions(provider=provider)
    pulumi_kubernetes.core.v1.Namespace("app", metadata={"name": "app"}, opts=options)
