"""botocore's descriptions of AWS's services and endpoints."""

from functools import cache

from botocore.loaders import JSONFileLoader, Loader


class _SharingLoader(JSONFileLoader):  # type: ignore[misc]
    load_file = staticmethod(cache(JSONFileLoader().load_file))


def read_each_once() -> None:
    """In this whole process. moto opens a session for each question, and each would parse them again."""
    Loader.FILE_LOADER_CLASS = _SharingLoader
