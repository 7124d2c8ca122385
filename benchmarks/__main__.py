"""`python -m benchmarks [MEASURE...]`: prints a Markdown table. A missed goal is shown, and is no failure."""

import argparse
import os
import platform
import tempfile
from pathlib import Path

from benchmarks.goals import MEASURES

VERDICTS = {True: "holds", False: "**missed**", None: ""}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("measures", nargs="*", metavar="MEASURE", help=f"{', '.join(MEASURES)}. Default: all")
    parser.add_argument("--rounds", type=int, default=3, help="take the median of this many (default: 3)")
    options = parser.parse_args()
    if unknown := sorted(set(options.measures) - set(MEASURES)):
        parser.error(f"{unknown[0]!r} is not a measure. Choose from {', '.join(MEASURES)}.")
    if options.rounds < 1:
        parser.error("--rounds must be 1 or more.")

    load = os.getloadavg()[0]
    print("| Measure | Result | Goal, at most | |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        for name, measure in MEASURES.items():
            for row in (
                measure(Path(scratch), options.rounds) if name in (options.measures or MEASURES) else ()
            ):
                print(f"| {row.measure} | {row.result} | {row.goal} | {VERDICTS[row.holds]} |", flush=True)
    print(
        f"\nMedian of {options.rounds}. Python {platform.python_version()}, {platform.system()} "
        f"{platform.machine()}, {os.cpu_count()} cores. "
        f"Load average {load:.1f} before, {os.getloadavg()[0]:.1f} after."
    )


if __name__ == "__main__":
    main()
