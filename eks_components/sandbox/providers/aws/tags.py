"""`tagsAll`, which pulumi-aws adds to the inputs of the resources that use Terraform's older SDK.

The plugin never sees which values are secret, so a secret tag is copied there in the clear.
"""

from eks_components.sandbox.providers.aws.catalog import Shape
from eks_components.sandbox.providers.plugin import InvalidInputs
from eks_components.sandbox.providers.values import Properties

TAGS_ALL = "tagsAll"


def with_tags_all(shape: Shape, inputs: Properties) -> Properties:
    field = shape.type.fields.get("tags_all")
    if field and field.optional:  # The newer framework only computes it.
        return {**inputs, TAGS_ALL: inputs.get("tags") or {}}
    if inputs.get(TAGS_ALL) is not None:
        raise InvalidInputs(((TAGS_ALL,), "Invalid Configuration for Read-Only Attribute"))
    return inputs
