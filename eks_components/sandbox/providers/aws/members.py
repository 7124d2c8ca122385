"""What the SDK says of each resource and function, read from it once and then from the user's cache.

To import the SDK's modules would be half of this process's work in a short sandbox.
"""

import hashlib
import pickle
import threading
from importlib.metadata import version
from pathlib import Path
from urllib.parse import quote

from filelock import FileLock

from eks_components.sandbox.providers.aws import sdk


class Members:
    def __init__(self, cache: Path) -> None:
        reader = hashlib.sha256(Path(sdk.__file__).read_bytes()).hexdigest()[:12]
        self._folder = cache / "schemas" / f"pulumi-aws-{version('pulumi-aws')}-{reader}"
        self._folder.mkdir(parents=True, exist_ok=True)
        self._lock = threading.Lock()

    def get(self, token: str) -> sdk.Member | None:
        file = self._folder / quote(token, safe="")
        with self._lock, FileLock(self._folder / "lock"):
            if not file.exists():
                partial = self._folder / "partial"
                partial.write_bytes(pickle.dumps(sdk.member(token)))
                partial.replace(file)
        found: sdk.Member | None = pickle.loads(file.read_bytes())
        return found
