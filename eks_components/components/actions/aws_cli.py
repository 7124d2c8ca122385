"""Calls to AWS from an action. They use the AWS CLI, which the kubeconfig needs anyway."""

import json
import os
import subprocess
import time
from collections.abc import Mapping
from typing import Any

from eks_components.components.actions.failure import Stopped

_KEYS = {
    "AWS_ACCESS_KEY_ID": "AccessKeyId",
    "AWS_SECRET_ACCESS_KEY": "SecretAccessKey",
    "AWS_SESSION_TOKEN": "SessionToken",
}


class AwsFailure(Stopped):
    """A call that did not succeed, in the AWS CLI's words."""


class AwsCli:
    """Logged in as `login`, which has the fields of `render.kubeconfig.Login`. All calls share `seconds`."""

    def __init__(self, login: Mapping[str, Any], seconds: float) -> None:
        self._seconds, self._deadline = seconds, time.monotonic() + seconds
        self._env = os.environ | dict(login.get("env") or {})
        self._region = ["--region", login["region"]]
        self._profile = ["--profile", login["profile"]] if login.get("profile") else []
        if role := login.get("role_arn"):
            session = self("sts", "assume-role", "--role-arn", role, "--role-session-name", "eks-components")
            self._env |= {variable: session["Credentials"][key] for variable, key in _KEYS.items()}
            self._profile = []  # As a flag, it would win over those keys.

    def __call__(self, *words: str) -> Any:
        command = ["aws", *words, *self._region, *self._profile, "--output", "json"]
        try:
            left = self._deadline - time.monotonic()
            done = subprocess.run(
                command, env=self._env, input="", capture_output=True, text=True, timeout=left
            )
        except subprocess.TimeoutExpired:
            raise AwsFailure(f"no answer within {self._seconds:.0f} seconds") from None
        except FileNotFoundError:
            raise AwsFailure("the AWS CLI (`aws`) is not installed") from None
        if done.returncode:
            raise AwsFailure(done.stderr.strip())
        return json.loads(done.stdout or "{}")
