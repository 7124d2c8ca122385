"""The inputs that a refresh reports."""

from typing import Any


def refreshed(inputs: Any, before: Any, after: Any, ordered: bool) -> Any:
    """The old inputs, with the live value wherever that has drifted.

    Drift is judged against the last live value, not the inputs: a server may drop `false` or rewrite `0.5` as
    `500m`, and neither is a change. Lists are compared item by item only if they are `ordered`.
    """
    if before == after:
        return inputs
    forms = (inputs, before, after)
    if all(isinstance(form, dict) for form in forms):
        found = {key: refreshed(inputs[key], before.get(key), after.get(key), ordered) for key in inputs}
        return {key: item for key, item in found.items() if item is not None}
    if ordered and all(isinstance(form, list) and len(form) == len(inputs) for form in forms):
        return [refreshed(inputs[i], before[i], after[i], ordered) for i in range(len(inputs))]
    return after
