"""What a soak has done so far: a folder with one file for each seed, which is only ever appended to.

The first line of a file is the life. Each further line is a stage that passed, or one that failed. Stage 0
is the create, then come the steps, and the last is the destroy.
"""

import fcntl
import json
import os
from collections import Counter
from contextlib import contextmanager

from tests.soak.lives import Life


def _lines(text):
    """A killed run may have left half a line."""
    return [json.loads(line) for line in text.split("\n")[:-1]]


class Log:
    """One seed's file."""

    def __init__(self, file, make_life):
        self._file = file
        file.seek(0)
        text = file.read()
        file.truncate(text.rfind("\n") + 1)
        self._lines = _lines(text)
        if not self._lines:
            self.add(life=make_life().dump())
        self.life = Life.load(self._lines[0]["life"])

    def add(self, **line):
        self._lines.append(line)
        self._file.write(json.dumps(line) + "\n")
        self._file.flush()
        os.fsync(self._file.fileno())

    @property
    def steps_done(self):
        """Passed or failed. Past the last step, the life is over."""
        return max(line.get("stage", 0) for line in self._lines)


class Progress:
    def __init__(self, folder):
        self.folder = folder

    @contextmanager
    def claim(self, seed, make_life):
        """The seed's log, or None if another run has it."""
        self.folder.mkdir(parents=True, exist_ok=True)
        with (self.folder / f"{seed}.jsonl").open("a+") as file:
            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                yield None
            else:
                yield Log(file, make_life)

    def counts(self):
        return sum((Counter(line.get("counts")) for line in self._all()), Counter())

    def failures(self):
        return [line for line in self._all() if "check" in line]

    def _all(self):
        return [line for file in sorted(self.folder.glob("*.jsonl")) for line in _lines(file.read_text())]
