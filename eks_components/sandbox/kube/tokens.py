"""Check the bearer tokens that `aws eks get-token` makes: presigned calls to STS."""

import base64
import datetime
import hmac
from collections.abc import Callable
from urllib.parse import parse_qsl, urlsplit

from botocore.auth import SigV4QueryAuth
from botocore.awsrequest import AWSRequest
from botocore.credentials import Credentials

from eks_components.sandbox.kube.model import Caller

Identify = Callable[[str], Caller | None]

PREFIX = "k8s-aws-v1."
LIFETIME = datetime.timedelta(minutes=15)


def caller_of(token: str, cluster_name: str, identify: Identify) -> Caller | None:
    """Whose token this is, unless it is malformed, expired or signed for another cluster."""
    if not token.startswith(PREFIX):
        return None
    try:
        url = base64.urlsafe_b64decode(token.removeprefix(PREFIX) + "==").decode()
        query = dict(parse_qsl(urlsplit(url).query))
        key_id, _, region, _, _ = query["X-Amz-Credential"].split("/")
        signed = datetime.datetime.strptime(query["X-Amz-Date"], "%Y%m%dT%H%M%S%z")
        signature = query.pop("X-Amz-Signature")
    except (KeyError, ValueError):
        return None
    if query.get("Action") != "GetCallerIdentity" or datetime.datetime.now(datetime.UTC) - signed > LIFETIME:
        return None
    caller = identify(key_id)
    if caller is None:
        return None
    signer = SigV4QueryAuth(Credentials(key_id, caller.secret_key), "sts", region)
    request = AWSRequest("GET", url.partition("?")[0], {"x-k8s-aws-id": cluster_name}, params=query)
    request.context["timestamp"] = query["X-Amz-Date"]
    expected = signer.signature(signer.string_to_sign(request, signer.canonical_request(request)), request)
    return caller if hmac.compare_digest(expected.encode(), signature.encode()) else None
