"""The soak: seeded random lives of a cluster. Several runs can share one progress folder."""

import argparse
import sys
from functools import partial
from pathlib import Path

from tests.soak.failures import Failure, attempt, shrink
from tests.soak.lives import generate
from tests.soak.living import live
from tests.soak.progress import Progress
from tests.soak.running import soak
from tests.support.repository import ROOT

COUNTS = ("edits", "deploys", "kills", "errors", "refusals", "creates", "destroys", "failures")


def run(options):
    make_life = partial(generate, steps=options.steps, most_edits=options.most_edits)
    for file in soak(Progress(options.progress), options.edits, make_life, live, options.first_seed):
        print(f"{file}: {Failure.read(file).detail}")
        if not options.keep_going:
            _shrink(file)
            break
    return count(options)


def count(options):
    progress = Progress(options.progress)
    counts = progress.counts()
    print(", ".join(f"{counts[name]} {name}" for name in COUNTS))
    for line in progress.failures():
        print(f"{progress.folder / line['file']}: {line['check']}")
    return bool(counts["failures"])


def replay(options):
    failure = attempt(Failure.read(options.file).life, live)
    print(failure.detail if failure else "It passes.")
    return bool(failure)


def _shrink(file):
    short = file.with_suffix(".short.json")
    for failure in shrink(Failure.read(file), live):
        failure.save(short)
        print(f"{short}: {[[*step.edits, *step.events] for step in failure.life.steps]}")
    print(f"To see it again: python -m tests.soak replay {short if short.exists() else file}")


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.soak", description=__doc__)
    commands = parser.add_subparsers(required=True)

    def command(name, action, text):
        made = commands.add_parser(name, help=text, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
        made.set_defaults(action=action)
        return made

    running = command("run", run, "start a soak, or go on with one")
    running.add_argument("--edits", type=int, default=1000, help="start no new life after so many")
    running.add_argument("--steps", type=int, default=10, help="deploys in a life")
    running.add_argument(
        "--most-edits", type=int, default=24, help="edits in a deploy: from half of it to all"
    )
    running.add_argument("--first-seed", type=int, default=1, help="the seeds count up from it")
    running.add_argument("--keep-going", action="store_true", help="keep a failure as it is, and go on")
    for each in (running, command("count", count, "say what has passed and what has failed")):
        each.add_argument("--progress", type=Path, default=ROOT / ".soak", help="the folder of its progress")
    for each in (
        command("replay", replay, "live a failure again"),
        command("shrink", lambda options: _shrink(options.file), "make a failure shorter"),
    ):
        each.add_argument("file", type=Path)
    options = parser.parse_args()
    sys.stdout.reconfigure(line_buffering=True)
    return int(bool(options.action(options)))


if __name__ == "__main__":
    sys.exit(main())
