"""A sandbox: its directory, its servers, and the ways to run things in it."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from typing import Any, Self

import boto3
import botocore.config
import botocore.session

from eks_components.errors import InputError
from eks_components.facts.regions import DEFAULT_REGION, partition_of
from eks_components.sandbox import tools
from eks_components.sandbox.cloud.client import DEFAULT_ACCOUNT, DEPLOYER, CloudClient, Cluster
from eks_components.sandbox.environment import CHARTS_VARIABLE, Layout
from eks_components.sandbox.errors import SandboxError
from eks_components.sandbox.loopback import DeadEnd
from eks_components.sandbox.processes import Supervisor
from eks_components.sandbox.project import Project, find_project_file
from eks_components.sandbox.stack import Spec, Stack


class Sandbox:
    """A fresh local cloud for the length of a `with` block. Nothing outlives the block or this process."""

    def __init__(
        self,
        region: str = DEFAULT_REGION,
        account: str | None = None,
        charts: Path | str | None = None,
        deployer: str | None = None,
        *,
        expected: Sequence[str] = (),
    ) -> None:
        """`charts` is a folder of Helm charts, for the releases that name a repository.

        `deployer` is the ARN of the role or user who signs in. Its account is the default.
        `expected` has the service range of each cluster that is known to come: its API server starts at once.
        """
        account = _account(region, account, deployer)
        self._deployer = deployer
        self._expected = " ".join(expected)
        charts = charts or os.environ.get(CHARTS_VARIABLE)
        if charts and not Path(charts).is_dir():
            raise InputError(f"{charts}: there is no such folder of charts.")
        self._charts = {CHARTS_VARIABLE: str(Path(charts).resolve())} if charts else {}
        self.region = region
        self.account = account
        self._exit = ExitStack()
        self._credentials: dict[tuple[str, str], dict[str, str]] = {}

    def __enter__(self) -> Self:
        self.tools = tools.install()
        bytecode = tools.cache_dir() / "bytecode"
        with self._exit as undo:
            self.directory = Path(tempfile.mkdtemp(prefix="eks-sandbox-")).resolve()
            self.layout = Layout(self.directory)
            self._dead_end = undo.enter_context(closing(DeadEnd()))
            self.supervisor = undo.enter_context(closing(Supervisor(remove=self.directory)))
            undo.callback(shutil.rmtree, bytecode.joinpath(*self.directory.parts[1:]), ignore_errors=True)
            self.layout.create(self.tools.prefix)
            self._env = self.layout.variables(os.environ, self.region) | self._dead_end.variables
            # Python keeps its bytecode in the cache, so that the user's project stays as it is.
            self._env["PYTHONPYCACHEPREFIX"] = str(bytecode)
            self._env |= self._charts
            self._start_servers()
            self._exit = undo.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._exit.close()

    def _start_servers(self) -> None:
        cloud = self._serve(
            "cloud",
            dir=self.directory / "cloud",
            bin=self.tools.bin_dir,
            account=self.account,
            expected=self._expected,
        )
        providers = self._serve(
            "providers", dir=self.directory, provider=self.tools.provider, cache=tools.cache_dir()
        )
        url = self._greeting("cloud", cloud)
        self.cloud = CloudClient(url)
        self.cloud.request("set_deployer", arn=self._deployer)
        self._env["AWS_ENDPOINT_URL"] = url
        self._greeting("providers", providers, f"{url}\n")

    def _serve(self, name: str, **options: str | Path) -> subprocess.Popen[str]:
        flags = [f"--{flag}={value}" for flag, value in options.items()]
        env = self._env | {"TMPDIR": str(self.layout.tmp)}
        with (self.directory / f"{name}.log").open("wb") as log:
            server = self.supervisor.start(
                [sys.executable, "-P", "-m", f"eks_components.sandbox.{name}", *flags],
                env=env,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                text=True,
            )
        self._exit.callback(self.supervisor.end, server, grace=0)  # It has nothing worth saving.
        return server

    def _greeting(self, name: str, server: subprocess.Popen[str], given: str = "") -> str:
        """The line with which a server says that it is there, once it has been `given` its input."""
        assert server.stdin
        assert server.stdout
        with suppress(BrokenPipeError), server.stdin:
            server.stdin.write(given)
        with server.stdout:
            line = server.stdout.readline().strip()
        if not line:
            raise SandboxError(f"The sandbox's {name} server did not start:\n{self.log(name)}")
        return line

    def log(self, server: str) -> str:
        """What `cloud` or `providers` has written to its standard error."""
        return (self.directory / f"{server}.log").read_text("utf-8", "replace")

    @property
    def refused_connections(self) -> list[str]:
        """The hosts outside the sandbox that something in it tried to reach."""
        return list(self._dead_end.refused)

    @property
    def stand_ins(self) -> list[str]:
        """The Helm charts that were not at hand, so that a stand-in was installed."""
        return sorted(set(self.layout.stand_ins.read_text("utf-8").splitlines()))

    @property
    def env(self) -> dict[str, str]:
        """The whole environment for a command in the sandbox, as the deployer."""
        return self.env_for()

    def env_for(self, role: str | None = None, region: str | None = None) -> dict[str, str]:
        """The same for another role: any name, or the ARN of a role or user."""
        role, region = role or DEPLOYER, region or self.region
        # A role given by its ARN may be deleted and made again, and then needs a new session.
        if (role, region) not in self._credentials or role.startswith("arn:"):
            self._credentials[role, region] = self.cloud.credentials(role, region)
        where = {"AWS_REGION": region, "AWS_DEFAULT_REGION": region}
        return self._env | self._credentials[role, region] | where

    def run(
        self,
        argv: Sequence[str | Path],
        role: str | None = None,
        cwd: Path | str | None = None,
        env: Mapping[str, str] | None = None,
        input: str | None = None,
        check: bool = False,
    ) -> subprocess.CompletedProcess[str]:
        """Run a command to its end and capture its output. `env` adds to the sandbox's environment."""
        pipes: dict[str, Any] = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        full_env = self.env_for(role) | dict(env or {})
        child = self.supervisor.start(argv, cwd=cwd, env=full_env, encoding="utf-8", **pipes)
        stdout, stderr = child.communicate(input)
        self.supervisor.release(child)
        if check and child.returncode:
            command = " ".join(map(str, argv))
            raise SandboxError(f"{command} exited with {child.returncode}:\n{stdout}{stderr}")
        return subprocess.CompletedProcess(argv, child.returncode, stdout, stderr)

    def client(self, service: str, region: str | None = None, role: str | None = None) -> Any:
        """A boto3 client. It reads none of this process's AWS settings."""
        env = self.env_for(role, region)
        # Each is (key in the config file, environment variable, default, conversion).
        unset, no_file = (None, None, None, None), (None, None, os.devnull, None)
        variables = {"profile": unset, "config_file": no_file, "credentials_file": no_file}
        core = botocore.session.Session(session_vars=variables)
        config = botocore.config.Config(proxies={}, s3={"addressing_style": "path"}, defaults_mode="legacy")
        return boto3.Session(botocore_session=core).client(
            service,
            region_name=env["AWS_REGION"],
            endpoint_url=self.cloud.url,
            aws_access_key_id=env["AWS_ACCESS_KEY_ID"],
            aws_secret_access_key=env["AWS_SECRET_ACCESS_KEY"],
            aws_session_token=env.get("AWS_SESSION_TOKEN"),
            config=config,
        )

    def kubectl(
        self,
        *arguments: str,
        cluster: str | None = None,
        role: str | None = None,
        admin: bool = False,
        input: str | None = None,
        check: bool = False,
    ) -> subprocess.CompletedProcess[str]:
        """Run kubectl on the newest or the named cluster. `admin` goes past IAM and a slow endpoint."""
        chosen = self._cluster(cluster)
        if admin:
            config = Path(chosen.admin_kubeconfig)
        else:
            config = self.layout.kubeconfig_of(chosen.region, chosen.name)
            chosen.write_kubeconfig(config)
        argv = [str(self.tools.bin_dir / "kubectl"), f"--kubeconfig={config}", *arguments]
        return self.run(argv, env=self.env_for(role, chosen.region), input=input, check=check)

    def kube_get(self, what: str, namespace: str | None = None, cluster: str | None = None) -> Any:
        """The JSON of `kubectl get`: by default a list from all namespaces, or an object in kube-system."""
        self.cloud.settle()
        everywhere = namespace is None and "/" not in what
        scope = "--all-namespaces" if everywhere else f"-n={namespace or 'kube-system'}"
        flags = (scope, "--output=json", "--show-managed-fields")
        return json.loads(self.kubectl("get", what, *flags, cluster=cluster, admin=True, check=True).stdout)

    def _cluster(self, name: str | None) -> Cluster:
        matches = [cluster for cluster in self.cloud.clusters() if name in (None, cluster.name)]
        if not matches:
            raise SandboxError(f"The sandbox has no cluster{f' named {name}' if name else ''}.")
        return matches[-1]

    def tool(self, name: str) -> Path:
        """The path of an optional program, `tofu`, which is installed on first use."""
        return tools.install(name).bin_dir / name

    def open_project(self, directory: Path) -> list[str]:
        """Make the stacks of the Pulumi project around a directory ready to select, and name them."""
        file = find_project_file(directory.resolve())
        return Project.standing_in_for(file, self.layout, self.cloud, self.region).stacks if file else []

    def stack(
        self,
        spec: Spec | None = None,
        program: Path | str | None = None,
        name: str = "test",
        region: str | None = None,
        config: Mapping[str, Any] | None = None,
    ) -> Stack:
        """A stack that deploys `Platform` from a spec, or else runs a program.

        A program is a Pulumi project's directory, another directory, a Python file, or source text.
        """
        if isinstance(program, str) and "\n" not in program and os.path.exists(program):  # noqa: PTH110
            program = Path(program)
        if isinstance(program, Path):
            program = program.resolve()
            if not program.exists():
                raise InputError(f"{program}: there is no such program.")
        stack = Stack(self, Path(tempfile.mkdtemp(prefix="stack-", dir=self.directory)), name, program)
        if region:
            stack.set_config("aws:region", region)
        for key, value in (config or {}).items():
            stack.set_config(key, value)
        if spec is not None:
            stack.set_spec(spec)
        return stack


def _account(region: str, account: str | None, deployer: str | None) -> str:
    if not deployer:
        return account or DEFAULT_ACCOUNT
    account = account or "".join(deployer.split(":")[4:5])
    if not deployer.startswith(f"arn:{partition_of(region)}:iam::{account}:"):
        raise InputError(f"deployer: {deployer} is not in account {account} of the partition of {region}.")
    return account
