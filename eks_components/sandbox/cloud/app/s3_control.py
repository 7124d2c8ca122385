"""A bucket's tags, which the AWS provider gives at creation and then reaches through S3 Control."""

from typing import Any
from urllib.parse import unquote
from xml.etree import ElementTree as xml

from eks_components.sandbox.cloud.base.region import Region
from eks_components.sandbox.cloud.base.wire import Reply

PREFIX = "/v20180820/"


def tag_new_bucket(request: Any, region: Region) -> None:
    """moto passes over the tags that come with `CreateBucket`."""
    if tags := _given_tags(request):
        region.moto("s3").put_bucket_tagging(request.path.strip("/"), tags)


def _given_tags(request: Any) -> dict[str, str]:
    given = xml.fromstring(request.get_data() or "<none/>").iterfind(".//{*}Tag")
    return {tag.findtext("{*}Key", ""): tag.findtext("{*}Value", "") for tag in given}


def answer(request: Any, region: Region) -> Reply:
    if not request.path.startswith(f"{PREFIX}tags/"):
        return _error(400, "UnsupportedOperation", "The sandbox models only the tags of S3 Control")
    s3, bucket = region.moto("s3"), unquote(request.path).rpartition(":")[2]
    if bucket not in s3.buckets:
        return _error(404, "NoSuchBucket", "The specified bucket does not exist")
    tags = {tag["Key"]: tag["Value"] for tag in s3.get_bucket_tagging(bucket)["Tags"]}
    if request.method == "GET":
        result = xml.Element("ListTagsForResourceResult")
        listed = xml.SubElement(result, "Tags")
        for key, value in tags.items():
            _with_texts(xml.SubElement(listed, "Tag"), Key=key, Value=value)
        return 200, {}, xml.tostring(result)
    tags |= _given_tags(request)
    s3.put_bucket_tagging(bucket, {k: v for k, v in tags.items() if k not in request.args.getlist("tagKeys")})
    return 204, {}, b""


def _with_texts(parent: xml.Element, **texts: str) -> None:
    for name, text in texts.items():
        xml.SubElement(parent, name).text = text


def _error(status: int, code: str, message: str) -> Reply:
    response = xml.Element("ErrorResponse")
    _with_texts(xml.SubElement(response, "Error"), Code=code, Message=message)
    return status, {}, xml.tostring(response)
