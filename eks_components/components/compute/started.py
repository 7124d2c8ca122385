"""End the program when new compute has failed, so that the old is not deleted.

Under `--continue-on-error` the engine goes on to delete all that the program no longer declares. It spares
only what a failed resource depended on in the last update, which for a new one is nothing. A program that
ends with an error is the one thing that stops it.
"""

from typing import Any

import pulumi
from pulumi import CustomResource, Input, Output

from eks_components.components.core.outputs import known, refuse


def stop_unless_started(
    name: str, resource: CustomResource, given: Output[Any], half_made: Input[bool]
) -> None:
    """`given` is an output that repeats an input: it is unknown only if the step failed or was skipped.

    `half_made` is for a create that failed after AWS had accepted it, which reaches a program as a success.
    """
    if pulumi.runtime.is_dry_run():
        return

    def stop(failed: bool) -> None:
        if failed:
            refuse(
                name,
                "its step did not succeed, so the update ends here and deletes nothing that it was to "
                "replace. Remove the cause, and run `pulumi up --refresh`.",
            )

    known(given).apply(lambda is_known: stop(not is_known))
    Output.all(resource.id, half_made).apply(lambda values: stop(all(values)))  # `--target` leaves no id.
