"""Records as JSON objects with named fields, so that a pack does not depend on how a class is laid out.

A field at its default is left out, which lets a later release add fields and still read earlier packs. An unknown
field is refused, since it might change the verdict. Readers raise ValueError, TypeError or LookupError.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from enum import Enum
from typing import Any, TypeVar

from linkscope.model.targets import Target

Value = TypeVar("Value")
Reader = Callable[[Any], Value]


def dump(value: Any) -> Any:
    if isinstance(value, (str, int, float, type(None))):
        return value
    if isinstance(value, Target):
        return str(value)
    if isinstance(value, Enum):
        return value.name.lower()
    if isinstance(value, Mapping):
        return {key: dump(item) for key, item in value.items()}
    if hasattr(value, "_fields"):
        defaults = value._field_defaults
        return {name: dump(item) for name, item in value._asdict().items() if not _is_default(item, name, defaults)}
    return [dump(item) for item in value]


def _is_default(value: Any, name: str, defaults: Mapping[str, Any]) -> bool:
    return name in defaults and (tuple(value) if isinstance(value, list) else value) == defaults[name]


def plain(kind: type[Value]) -> Reader[Value]:
    def read(data: Any) -> Value:
        if not isinstance(data, kind):
            raise TypeError(f"expected {kind.__name__}, found {data!r:.40}")
        return data

    return read


text, number = plain(str), plain(int)


def listed(read: Reader[Value]) -> Reader[tuple[Value, ...]]:
    return lambda data: tuple(map(read, plain(list)(data)))


def table(read: Reader[Value]) -> Reader[dict[str, Value]]:
    return lambda data: {key: read(item) for key, item in plain(dict)(data).items()}


def optional(read: Reader[Value]) -> Reader[Value | None]:
    return lambda data: None if data is None else read(data)


def pair(data: Any) -> tuple[int, int]:
    first, second = listed(number)(data)
    return first, second


def target(data: Any) -> Target:
    if not (found := Target.parse(text(data))):
        raise ValueError(f"'{data}' is no target")
    return found


def record(kind: type[Value], **readers: Reader[Any]) -> Reader[Value]:
    """A field that has no reader here is read as whatever its default is, and as text if it has none."""
    layout: Any = kind
    known = {name: _like(layout._field_defaults.get(name, "")) for name in layout._fields} | readers

    def read(data: Any) -> Value:
        if unknown := plain(dict)(data).keys() - known.keys():
            raise ValueError(f"unknown field '{min(unknown)}'")
        if missing := {*layout._fields} - layout._field_defaults.keys() - data.keys():
            raise ValueError(f"missing field '{min(missing)}'")
        return kind(**{name: known[name](item) for name, item in data.items()})

    return read


def _like(default: Any) -> Reader[Any]:
    if isinstance(default, Enum):
        return lambda data: type(default)[text(data).upper()]
    if hasattr(default, "_fields"):
        return record(type(default))
    return listed(text) if isinstance(default, tuple) else plain(type(default))
