import ssl
from unittest.mock import Mock

import pytest

from eks_components.sandbox.providers.kubernetes.client import ApiError, Client, Unreachable
from eks_components.sandbox.providers.kubernetes.kubeconfig import Context


@pytest.mark.parametrize(
    ("method", "failure", "attempts"),
    [
        ("GET", ApiError(503, "busy"), 6),
        ("GET", ApiError(403, "forbidden"), 1),
        ("GET", ConnectionResetError(), 6),
        ("GET", ssl.SSLError(), 1),
        ("POST", ConnectionRefusedError(), 6),
        ("POST", ConnectionResetError(), 1),
    ],
)
def test_a_request_is_sent_again_only_if_that_may_help_and_cannot_create_twice(method, failure, attempts):
    client = Client(Context({"server": "https://127.0.0.1:1"}, {}, None), engine=Mock())
    client._send = Mock(side_effect=failure)
    with pytest.raises(ApiError if isinstance(failure, ApiError) else Unreachable):
        client.request(method, "/api")
    assert client._send.call_count == attempts
