"""What `aws`, `kubectl` and `pulumi` are on a sandbox's PATH. Each does a little, then runs the real one."""

import os
import signal
import sys
from pathlib import Path
from typing import NoReturn


def become(program: Path, arguments: list[str]) -> NoReturn:
    sys.stderr.flush()
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, and the program would inherit that.
    os.execv(program, [str(program), *arguments])
