"""`overrides` and `imports`: settings for single resources, which they name by address.

An address is the resource's module and class, then what follows the component's name in its own:
`eks.Cluster`, `ec2.LaunchTemplate/general`. `eks-components plan --json` lists the names.
"""

import difflib
from collections.abc import Mapping
from fnmatch import fnmatchcase
from typing import Any

from pulumi import ResourceOptions, ResourceTransformationArgs, ResourceTransformationResult

from eks_components.components.outputs import Refusal, refuse
from eks_components.errors import Problem
from eks_components.render.merge import merged
from eks_components.spec import ImportSpec


def address(type_: str, name: str, component: str) -> str:
    """`aws:eks/nodeGroup:NodeGroup` named `prod-general`, under `prod`, is `eks.NodeGroup/general`."""
    _, module, kind = type_.split(":")
    head = f"{module.partition('/')[0]}.{kind}"
    return head if name == component else f"{head}/{name.removeprefix(f'{component}-')}"


def _nearest(word: str, choices: Any) -> str:
    close = difflib.get_close_matches(word, list(choices), n=1, cutoff=0.5)
    return f" Did you mean {close[0]}?" if close else ""


class Addresses:
    """A Pulumi transformation for the resources under the component named `component`."""

    def __init__(
        self, component: str, overrides: Mapping[str, Mapping[str, Any]], imports: Mapping[str, ImportSpec]
    ) -> None:
        self._component, self._overrides, self._imports = component, overrides, imports
        self._seen: set[str] = set()

    def __call__(self, args: ResourceTransformationArgs) -> ResourceTransformationResult | None:
        if not args.type_.startswith(("aws:", "kubernetes:")) or args.opts.id is not None:
            return None
        here, opts = address(args.type_, args.name, self._component), args.opts
        self._seen.add(here)
        arguments = vars(args.props)
        for pattern, values in self._overrides.items():
            if fnmatchcase(here, pattern):
                for key, value in values.items():
                    if key not in arguments:
                        refuse(
                            f"overrides.{pattern}.{key}",
                            f"{here} has no such argument.{_nearest(key, arguments)}",
                        )
                    arguments[key] = merged(arguments[key], value)
        if existing := self._imports.get(here):
            opts = ResourceOptions.merge(
                opts, ResourceOptions(import_=existing.id, ignore_changes=existing.ignore)
            )
        return ResourceTransformationResult(args.props, opts)

    def check_all_used(self) -> None:
        unused = [
            *(
                ("overrides", p)
                for p in self._overrides
                if not any(fnmatchcase(seen, p) for seen in self._seen)
            ),
            *(("imports", p) for p in self._imports if p not in self._seen),
        ]
        if unused:
            raise Refusal(
                Problem(path, f"no resource has this address.{_nearest(path[1], self._seen)}")
                for path in unused
            )
