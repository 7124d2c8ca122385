"""Runs a program's transforms. The engine calls them back over gRPC; here they are called directly."""

from collections.abc import Iterable
from typing import Any

from pulumi.runtime.proto import resource_pb2

from eks_components.internals import LocalCallbacks

# The field of a transform's options, and the field of the registration that it stands for.
_OPTIONS = {
    "depends_on": "dependencies",
    "protect": "protect",
    "ignore_changes": "ignoreChanges",
    "replace_on_changes": "replaceOnChanges",
    "aliases": "aliases",
    "provider": "provider",
    "custom_timeouts": "customTimeouts",
    "retain_on_delete": "retainOnDelete",
    "deleted_with": "deletedWith",
    "delete_before_replace": "deleteBeforeReplace",
    "import": "importId",
}


class Callbacks(LocalCallbacks):
    """A program's transforms, applied to its requests."""

    async def transform_resource(self, request: Any, tokens: Iterable[str]) -> None:
        for token in tokens:
            question = resource_pb2.TransformRequest(
                type=request.type,
                name=request.name,
                custom=request.custom,
                parent=request.parent,
                properties=request.object,
                options=_options_of(request),
            )
            answer = await self.call(token, question)
            request.object.CopyFrom(answer.properties)
            if answer.HasField("options"):
                _set_options(request, answer.options)

    async def transform_invoke(self, request: Any, tokens: Iterable[str]) -> None:
        for token in tokens:
            question = resource_pb2.TransformInvokeRequest(
                token=request.tok,
                args=request.args,
                options=resource_pb2.TransformInvokeOptions(provider=request.provider),
            )
            answer = await self.call(token, question)
            request.args.CopyFrom(answer.args)
            if answer.HasField("options"):
                request.provider = answer.options.provider


def _options_of(request: Any) -> Any:
    present = {field.name: value for field, value in request.ListFields()}
    if request.deleteBeforeReplaceDefined:
        present["deleteBeforeReplace"] = request.deleteBeforeReplace
    options = {option: present[field] for option, field in _OPTIONS.items() if field in present}
    return resource_pb2.TransformResourceOptions(**options)


def _set_options(request: Any, options: Any) -> None:
    present = {field.name: value for field, value in options.ListFields()}
    for field in _OPTIONS.values():
        request.ClearField(field)
    fields = {field: present[option] for option, field in _OPTIONS.items() if option in present}
    request.MergeFrom(resource_pb2.RegisterResourceRequest(**fields))
    request.deleteBeforeReplaceDefined = "delete_before_replace" in present
