"""The mappings and lists inside settings. An edit in place would skip every check, so they take none."""

from typing import Any, NoReturn


def _refuse(*_args: Any, **_keywords: Any) -> NoReturn:
    raise TypeError("A spec cannot be changed in place. Make a new one with `model_copy(update=...)`.")


class FrozenDict(dict[Any, Any]):
    __setitem__ = __delitem__ = __ior__ = clear = pop = popitem = setdefault = update = _refuse

    def __reduce__(self) -> tuple[Any, ...]:
        return FrozenDict, (dict(self),)


class FrozenList(list[Any]):
    __setitem__ = __delitem__ = __iadd__ = __imul__ = _refuse
    append = clear = extend = insert = pop = remove = reverse = sort = _refuse

    def __reduce__(self) -> tuple[Any, ...]:
        return FrozenList, (list(self),)


class Spent(FrozenDict):
    """Empty, in place of settings that were merged into others. It has both as they were `written`."""

    def __init__(self, written: dict[str, Any]) -> None:
        self.written = written

    def __reduce__(self) -> tuple[Any, ...]:
        return Spent, (self.written,)


def frozen(value: Any) -> Any:
    if isinstance(value, Spent):
        return value
    if isinstance(value, dict):
        return FrozenDict({key: frozen(item) for key, item in value.items()})
    return FrozenList(map(frozen, value)) if isinstance(value, list) else value
