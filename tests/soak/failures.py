"""A life that failed: how it is found, kept in a file, and made shorter."""

import json
import traceback
from contextlib import closing
from dataclasses import dataclass, replace

from tests.soak.checks import Broken
from tests.soak.lives import Life, meaning


@dataclass(frozen=True)
class Failure:
    life: Life
    """It ends with the step that failed."""
    stage: int
    check: str
    detail: str

    def save(self, file):
        data = {"check": self.check, "stage": self.stage, "life": self.life.dump(), "detail": self.detail}
        file.write_text(json.dumps(data, indent=1))

    @classmethod
    def read(cls, file):
        data = json.loads(file.read_text())
        return cls(Life.load(data["life"]), data["stage"], data["check"], data["detail"])


def attempt(life, live, passed=lambda stage, counts: True):
    """Its failure, if it has one. It stops early when `passed` returns False."""
    with closing(live(life)) as stages:
        for stage in range(len(life.steps) + 2):
            try:
                counts = next(stages)
            except Exception as error:
                check = error.check if isinstance(error, Broken) else type(error).__name__
                return Failure(replace(life, steps=life.steps[:stage]), stage, check, traceback.format_exc())
            if not passed(stage, counts):
                break
    return None


def shrink(failure, live):
    """Yields ever smaller failures of the same check. Each try costs a cluster, so large cuts come first."""
    tried = []

    def fails(life):
        if life in tried or not all(map(meaning, life.specs())):
            return None
        tried.append(life)
        found = attempt(life, live, lambda stage, _: stage < len(life.steps) or failure.stage > stage)
        return found if found and found.check == failure.check else None

    while found := next(filter(None, map(fails, _smaller(failure.life))), None):
        yield (failure := found)


def _smaller(life):
    count = len(life.steps)
    for kept in sorted({1, 2, count // 2, count - 1, 0} & set(range(count)), key=lambda n: n or count):
        yield life.from_step(count - kept)
    for number in range(count):
        yield replace(life, steps=[*life.steps[:number], *life.steps[number + 1 :]])
    for number, step in enumerate(life.steps):
        for names in (*_parts(step.events), *_parts(list(step.edits))):
            yield replace(life, steps=[*life.steps[:number], step.without(*names), *life.steps[number + 1 :]])


def _parts(names):
    """All of them, then halves, quarters and so on, down to each alone."""
    size = len(names)
    while size:
        yield from (names[start : start + size] for start in range(0, len(names), size))
        size = (size + 1) // 2 if size > 1 else 0
