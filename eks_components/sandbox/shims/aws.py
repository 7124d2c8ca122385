"""`aws`. Every kubectl call asks it for a token, so that one case skips the CLI's second of start-up."""

import base64
import hashlib
import hmac
import json
import os
import sys
import time
from urllib.parse import quote, urlencode, urlsplit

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
    """A call to STS GetCallerIdentity with signature version 4, which also signs the cluster's name."""
    endpoint = urlsplit(os.environ["AWS_ENDPOINT_URL"])
    moment = time.strftime("%Y%m%dT%H%M%SZ", time.gmtime())
    scope = (moment[:8], region, "sts", "aws4_request")
    parameters = {
        "Action": "GetCallerIdentity",
        "Version": "2011-06-15",
        "X-Amz-Algorithm": "AWS4-HMAC-SHA256",
        "X-Amz-Credential": "/".join((os.environ["AWS_ACCESS_KEY_ID"], *scope)),
        "X-Amz-Date": moment,
        "X-Amz-Expires": "60",
        "X-Amz-Security-Token": os.environ["AWS_SESSION_TOKEN"],
        "X-Amz-SignedHeaders": "host;x-k8s-aws-id",
    }
    query = urlencode(sorted(parameters.items()), quote_via=quote)
    headers = f"host:{endpoint.netloc}\nx-k8s-aws-id:{cluster}\n"
    request = ("GET", "/", query, headers, parameters["X-Amz-SignedHeaders"], hashlib.sha256().hexdigest())
    digest = hashlib.sha256("\n".join(request).encode()).hexdigest()
    signature = f"AWS4{os.environ['AWS_SECRET_ACCESS_KEY']}".encode()
    for text in (*scope, "\n".join((parameters["X-Amz-Algorithm"], moment, "/".join(scope), digest))):
        signature = hmac.digest(signature, text.encode(), "sha256")
    return f"{endpoint.scheme}://{endpoint.netloc}/?{query}&X-Amz-Signature={signature.hex()}"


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
