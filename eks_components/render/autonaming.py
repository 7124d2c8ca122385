"""Which settings of `pulumi:autonaming` make the engine delete a resource before it makes its replacement.

From Pulumi 3.146 a name with no random part does, and that wins over a resource's own options.
"""

import re
from collections.abc import Mapping
from typing import Any

_RANDOM = re.compile(r"\$\{((hex|alphanum|string|num)\(0*[1-9]\d*\)|uuid)\}")


def complaint(config: Any, type_: str) -> str | None:
    provider = _section(config, "providers", type_.partition(":")[0])
    for naming in (_section(provider, "resources", type_), provider, _section(config)):
        mode, pattern = naming.get("mode"), naming.get("pattern")
        if mode == "default" or (pattern and _RANDOM.search(str(pattern))):
            return None
        if mode or pattern is not None:
            return (
                f"{f'the mode {mode}' if mode else f'the pattern {pattern}'} has no random part, so Pulumi "
                f"would delete each {type_} before it makes its replacement. For `aws` under `providers`, "
                "set "
                "`mode: default` or a pattern with ${hex(7)}, and keep this setting for your own types under "
                "its `resources`."
            )
    return None


def _section(config: Any, *keys: str) -> Mapping[str, Any]:
    for key in keys:
        config = config.get(key) if isinstance(config, Mapping) else None
    return config if isinstance(config, Mapping) else {}
