"""`aws`. Every kubectl call asks it for a token, so that one case skips the CLI's second of start-up."""

import base64
import json
import os
import sys
import time

from botocore.auth import SigV4QueryAuth
from botocore.awsrequest import AWSRequest
from botocore.credentials import Credentials

_EXPIRY_SECONDS = 14 * 60


def _token_options(arguments: list[str]) -> dict[str, str] | None:
    """The options of a plain `eks get-token`; None for anything else."""
    command, options, words = [], {}, iter(arguments)
    for word in words:
        if word in ("--cluster-name", "--output", "--region"):
            options[word] = next(words, "")
        else:
            command.append(word)
    plain = command == ["eks", "get-token"] and options.get("--output", "json") == "json"
    ambient = "AWS_SESSION_TOKEN" in os.environ and "AWS_PROFILE" not in os.environ
    return options if plain and ambient and options.get("--cluster-name") else None


def _presigned_url(cluster: str, region: str) -> str:
    """A call to STS GetCallerIdentity, whose signature also covers the cluster's name."""
    keys = (os.environ[f"AWS_{name}"] for name in ("ACCESS_KEY_ID", "SECRET_ACCESS_KEY", "SESSION_TOKEN"))
    url = f"{os.environ['AWS_ENDPOINT_URL']}/?Action=GetCallerIdentity&Version=2011-06-15"
    request = AWSRequest("GET", url, {"x-k8s-aws-id": cluster})
    SigV4QueryAuth(Credentials(*keys), "sts", region, expires=60).add_auth(request)
    return str(request.url)


def _print_token(cluster: str, region: str) -> None:
    encoded = base64.urlsafe_b64encode(_presigned_url(cluster, region).encode()).decode().rstrip("=")
    expiry = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(time.time() + _EXPIRY_SECONDS))
    asked = json.loads(os.environ.get("KUBERNETES_EXEC_INFO") or "{}")
    credential = {
        "kind": "ExecCredential",
        "apiVersion": asked.get("apiVersion", "client.authentication.k8s.io/v1beta1"),
        "spec": {},
        "status": {"expirationTimestamp": expiry, "token": f"k8s-aws-v1.{encoded}"},
    }
    print(json.dumps(credential, indent=4))


def main() -> int:
    if options := _token_options(sys.argv[1:]):
        _print_token(options["--cluster-name"], options.get("--region") or os.environ["AWS_DEFAULT_REGION"])
        return 0
    from awscli.clidriver import main as real

    # Without the flag, the CLI sends SQS's calls to AWS's own address whatever the environment says.
    sys.argv.insert(1, f"--endpoint-url={os.environ['AWS_ENDPOINT_URL']}")
    return int(real() or 0)


if __name__ == "__main__":
    sys.exit(main())
