"""A spec file or a stack file, with all that the commands read from it."""

from dataclasses import dataclass
from pathlib import Path

from eks_components.spec.cluster import ClusterSpec
from eks_components.spec.files import DISK, Files, read_file
from eks_components.spec.reader import checked
from eks_components.spec.stack_config import StackConfig, read_stack_config
from eks_components.spec.written import Written, written_spec


@dataclass(frozen=True)
class Source:
    name: str
    written: Written
    spec: ClusterSpec
    config: StackConfig

    @classmethod
    def read(cls, path: Path, files: Files = DISK) -> "Source":
        content = read_file(path, files)  # Once, since it may be a pipe.
        written = written_spec(content, str(path), files)
        return cls(str(path), written, checked(written), read_stack_config(content, str(path), files))
