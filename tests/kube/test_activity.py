import os
import signal
import subprocess
import sys
import time

import pytest

from eks_components.sandbox.errors import SandboxError
from eks_components.sandbox.kube.activity import Activity, threads_of


class Subject:
    def __init__(self, pids=(), when_quiet=lambda: None):
        self.threads = lambda: threads_of(pids)
        self.when_quiet = when_quiet

    def start(self):
        pass

    def react(self):
        return False

    def may_wait_for_a_timer(self):
        return False


@pytest.fixture
def activity():
    activity = Activity()
    yield activity
    activity.close()


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
def test_a_silent_program_that_is_kept_from_running_holds_up_settling(activity):
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as program:
        program.send_signal(signal.SIGSTOP)
        os.waitpid(program.pid, os.WUNTRACED)
        activity.follow(Subject([program.pid]))
        time.sleep(0.5)
        settled_early = activity.is_settled
        program.send_signal(signal.SIGCONT)
        activity.settle()
    assert not settled_early


def test_models_run_until_a_round_of_them_changes_nothing(activity):
    work = [1, 2]
    activity.follow(Subject(when_quiet=lambda: work and (work.pop(), activity.touch())))
    activity.settle()
    assert work == []


def test_a_broken_model_is_reported_and_not_taken_for_rest(activity):
    activity.follow(Subject(when_quiet=lambda: 1 / 0))
    with pytest.raises(SandboxError, match="division by zero"):
        activity.settle()
