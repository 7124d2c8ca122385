"""The messages of Terraform's plugin protocol 5 that the adapter uses, with only the fields that it reads."""

from typing import Any

import msgpack
from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

from eks_components.sandbox.providers.values import UNKNOWN, Path

# Each field is `name:number:type`. A `*` marks a repeated one.
_MESSAGES = {
    "Value": "msgpack:1:bytes",
    "Step": "attribute:1:string key:2:string index:3:int64",
    "Path": "steps:1:Step*",
    "Diagnostic": "severity:1:int32 summary:2:string detail:3:string path:4:Path",
    "Attribute": (
        "name:1:string type:2:bytes required:4:bool optional:5:bool computed:6:bool sensitive:7:bool"
    ),
    "NestedBlock": "name:1:string block:2:Block nesting:3:int32",
    "Block": "attributes:2:Attribute* blocks:3:NestedBlock*",
    "Schema": "block:2:Block",
    "NamedSchema": "name:1:string schema:2:bytes",
    "Capabilities": "write_only:2:bool",
    "Imported": "type:1:string state:2:Value private:3:bytes",
}
_METHODS = {
    "GetSchema": ("", "provider:1:bytes resources:2:NamedSchema* data:3:NamedSchema* problems:4:Diagnostic*"),
    "Configure": ("terraform_version:1:string config:2:Value", "problems:1:Diagnostic*"),
    "ValidateResourceTypeConfig": (
        "type:1:string config:2:Value capabilities:3:Capabilities",
        "problems:1:Diagnostic*",
    ),
    "ValidateDataSourceConfig": ("type:1:string config:2:Value", "problems:1:Diagnostic*"),
    "ReadDataSource": ("type:1:string config:2:Value", "state:1:Value problems:2:Diagnostic*"),
    "ImportResourceState": ("type:1:string id:2:string", "imported:1:Imported* problems:2:Diagnostic*"),
    "ReadResource": (
        "type:1:string state:2:Value private:3:bytes",
        "state:1:Value problems:2:Diagnostic* private:3:bytes",
    ),
    "PlanResourceChange": (
        "type:1:string prior:2:Value proposed:3:Value config:4:Value private:5:bytes",
        "state:1:Value requires_replace:2:Path* private:3:bytes problems:4:Diagnostic*",
    ),
    "ApplyResourceChange": (
        "type:1:string prior:2:Value planned:3:Value config:4:Value private:5:bytes",
        "state:1:Value private:2:bytes problems:3:Diagnostic*",
    ),
}
_ERROR = 1


def _build() -> dict[str, Any]:
    messages = dict(_MESSAGES)
    for method, (request, response) in _METHODS.items():
        messages |= {f"{method}Request": request, f"{method}Response": response}
    file = descriptor_pb2.FileDescriptorProto(name="tfplugin5.proto", package="tf", syntax="proto2")
    for name, fields in messages.items():
        message = file.message_type.add(name=name)
        for field_name, number, kind in (text.split(":") for text in fields.split()):
            field = message.field.add(name=field_name, number=int(number))
            field.label = field.LABEL_REPEATED if kind.endswith("*") else field.LABEL_OPTIONAL
            if kind[0].isupper():
                field.type, field.type_name = field.TYPE_MESSAGE, ".tf." + kind.removesuffix("*")
            else:
                field.type = getattr(field, f"TYPE_{kind.upper()}")
    pool = descriptor_pool.DescriptorPool()
    pool.Add(file)
    return {
        name: message_factory.GetMessageClass(pool.FindMessageTypeByName(f"tf.{name}")) for name in messages
    }


MESSAGES = _build()


def pack(value: Any) -> dict[str, bytes]:
    """Unknown values are msgpack's extension type 0."""
    return {"msgpack": msgpack.packb(value, default=lambda _: msgpack.ExtType(0, b"\0"))}


def unpack(message: Any) -> Any:
    return msgpack.unpackb(message.msgpack, ext_hook=lambda *_: UNKNOWN) if message.msgpack else None


def read_path(message: Any) -> Path:
    return tuple(value for step in message.steps for _, value in step.ListFields())


def errors(response: Any) -> list[tuple[Path, str]]:
    """The errors of any response, each with the attribute that it is about."""
    return [
        (read_path(problem.path), ": ".join(filter(None, (problem.summary, problem.detail))))
        for problem in response.problems
        if problem.severity == _ERROR
    ]


def error_text(response: Any) -> str:
    return "\n".join(message for _, message in errors(response))
