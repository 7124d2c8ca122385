"""Lives one seed after another, until enough edits have passed."""

from functools import partial
from itertools import count

from tests.soak.failures import attempt


def soak(progress, edits, make_life, live, first_seed=1):
    """Yields the file of each failure, and goes on with the step after it.

    A sandbox does not outlive its run. So a life that was cut short, by a failure or because the run was
    killed, goes on in a new cluster, made from the spec that it had come to.
    """
    for seed in count(first_seed):
        if progress.counts()["edits"] >= edits:
            return
        with progress.claim(seed, partial(make_life, seed)) as log:
            while log and log.steps_done <= len(log.life.steps):
                if file := _go_on(progress, log, seed, live):
                    yield file


def _go_on(progress, log, seed, live):
    done = log.steps_done

    def passed(stage, counts):
        print(f"seed {seed}, stage {done + stage if stage else 0}: {dict(+counts)}")
        log.add(stage=done + stage, counts=counts)
        return True

    if not (failure := attempt(log.life.from_step(done), live, passed)):
        return None
    stage = done + (failure.stage or 1)  # A create that fails costs a step, or it would be tried for ever.
    file = progress.folder / f"failure-{seed}-{stage}.json"
    failure.save(file)
    log.add(stage=stage, counts={"failures": 1}, check=failure.check, file=file.name)
    return file
