"""`eks-components schema`."""

import json


def command() -> None:
    """Print the JSON Schema of a spec file, for editors."""
    from eks_components.spec.schema import json_schema

    print(json.dumps(json_schema(), indent=2))
