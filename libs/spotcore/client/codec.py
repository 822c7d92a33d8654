"""Between protobuf messages and the library's own types. Fields, attributes and columns are matched by name."""

import dataclasses
import math
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import pandas as pd
from google.protobuf.descriptor import FieldDescriptor
from google.protobuf.unknown_fields import UnknownFieldSet

from spotcore.api.v1 import common_pb2
from spotcore.client.catalogue import PACKAGE
from spotcore.client.messages import CONVERSIONS, TABLE_MESSAGES
from spotcore.core.arrays import Array
from spotcore.core.errors import InputError, LimitError, misshapen

INLINE_BYTES = 16 * 2**20  # a larger tensor goes through the store, so that a few fit in one message
LARGE_REPLIES = "x-spotcore-large-replies"  # the header of a client that takes more than gRPC's usual 4 MiB
MAX_ELEMENTS = 200_000_000  # of a tensor: twice the largest scan
MAX_DIMENSIONS = 6  # more than any call takes
LONGEST_TEXT = 1000  # characters; NumPy gives every text of a tensor the room of its longest
OTHER_COLUMNS = "other_columns"
DTYPES: dict[int, Any] = {
    common_pb2.DATA_TYPE_BOOL: np.dtype(bool),
    common_pb2.DATA_TYPE_UINT8: np.dtype("u1"),
    common_pb2.DATA_TYPE_UINT16: np.dtype("<u2"),
    common_pb2.DATA_TYPE_INT64: np.dtype("<i8"),
    common_pb2.DATA_TYPE_FLOAT32: np.dtype("<f4"),
    common_pb2.DATA_TYPE_FLOAT64: np.dtype("<f8"),
}
FIELD_DTYPES = {
    FieldDescriptor.CPPTYPE_DOUBLE: float,
    FieldDescriptor.CPPTYPE_FLOAT: float,
    FieldDescriptor.CPPTYPE_BOOL: bool,
}


class Objects(Protocol):
    """The store, as a server or a client reaches it."""

    def put(self, content: Path | bytes) -> common_pb2.ObjectRef:
        """Store a file or bytes, and return the reference."""

    def read(self, reference: common_pb2.ObjectRef) -> bytes:
        """An object's content."""

    def resolve(self, reference: common_pb2.ObjectRef) -> Any:
        """A server gets a file. A client keeps the reference, as it may not want the content."""


def encode(message: Any, value: Any, objects: Objects) -> Any:
    """Fill a protobuf message in.

    Parameters
    ----------
    message
        The empty message.
    value
        A library type, an array, a table or a dictionary.
    objects
        Takes the files, and the tensors that are too large to go inline.

    Returns
    -------
    message
        The same message.

    Raises
    ------
    InputError
        If the value holds something that the message has no field for.
    """
    kind = _type_name(message)
    fields = message.DESCRIPTOR.fields_by_name
    message.SetInParent()
    if kind == "ObjectRef":
        message.CopyFrom(objects.put(value) if isinstance(value, Path) else value)
        return message
    given = value
    if kind == "Tensor":
        value = _tensor_fields(np.asarray(value), objects)
    elif kind in CONVERSIONS:
        value = CONVERSIONS[kind].to_fields(value)
    if isinstance(value, pd.DataFrame):
        given = value = _columns(value, fields)
    # The dictionary that a conversion writes is its own choice of what to send.
    if value is given and (unknown := [name for name in _names_given(value) if name not in fields]):
        raise InputError(kind, f"it has no field {unknown[0]!r}", f"Choose from: {', '.join(fields)}.")
    for name, field in fields.items():
        content = value.get(name) if isinstance(value, Mapping) else getattr(value, name, None)
        if content is None:
            continue
        if field.message_type is None and field.is_repeated:
            getattr(message, name).extend(content.tolist() if hasattr(content, "tolist") else content)
        elif field.message_type is None:
            setattr(message, name, content.item() if isinstance(content, np.generic) else content)
        elif field.message_type.GetOptions().map_entry:
            for key, item in content.items():
                if field.message_type.fields_by_name["value"].message_type is None:
                    getattr(message, name)[key] = item
                else:
                    encode(getattr(message, name)[key], item, objects)
        elif field.is_repeated:
            for item in content:
                encode(getattr(message, name).add(), item, objects)
        else:
            encode(getattr(message, name), content, objects)
    return message


def decode(message: Any, objects: Objects) -> Any:
    """Read a protobuf message.

    Parameters
    ----------
    message, objects
        The message, and the store of the objects that it refers to.

    Returns
    -------
    object
        A library type, an array, a table, or else a dictionary of the fields that are set.

    Raises
    ------
    InputError, LimitError
        If its parts do not fit together, or it is too large.
    """
    kind = _type_name(message)
    if kind == "ObjectRef":
        return objects.resolve(message)
    with misshapen(kind, "Fill it in as its comments in the protos say."), np.errstate(all="ignore"):
        if kind == "Tensor":
            return _array(message, objects)
        fields = {field.name: _value(field, content, objects) for field, content in message.ListFields()}
        value = _table(message, fields) if kind in TABLE_MESSAGES else fields
        if kind not in CONVERSIONS:
            return value
        if kind not in TABLE_MESSAGES:
            unset = (field for field in message.DESCRIPTOR.fields if field.name not in fields)
            value |= {
                field.name: None if field.has_presence else _value(field, getattr(message, field.name), objects)
                for field in unset
            }
        return CONVERSIONS[kind].from_fields(value)


def unknown_field(message: Any) -> str | None:
    """Words for the first field, at any depth, that the sender's protos have and ours do not."""
    if unknown := UnknownFieldSet(message):
        return f"field {unknown[0].field_number} of {message.DESCRIPTOR.name}"
    return next(filter(None, map(unknown_field, _parts(message))), None)


def shrink(message: Any, most_bytes: int, objects: Objects) -> None:
    """Move a message's tensors to ``objects``, the largest first, until it is smaller than ``most_bytes``."""
    if message.ByteSize() < most_bytes:
        return
    for tensor in sorted(_inline_tensors(message), key=lambda tensor: -len(tensor.data)):
        tensor.object.CopyFrom(objects.put(tensor.data))
        tensor.ClearField("data")
        if message.ByteSize() < most_bytes:
            return


def _inline_tensors(message: Any) -> Iterator[common_pb2.Tensor]:
    if _type_name(message) == "Tensor" and message.data:
        yield message
    for part in _parts(message):
        yield from _inline_tensors(part)


def _parts(message: Any) -> Iterator[Any]:
    """The messages that lie directly in one."""
    for field, value in message.ListFields():
        if field.message_type is None:
            continue
        if field.message_type.GetOptions().map_entry:
            yield from (part for part in value.values() if hasattr(part, "ListFields"))
        else:
            yield from value if field.is_repeated else [value]


def _type_name(message: Any) -> str:
    """A plugin's message gets a name that is none of ours, even if it too is called Image or Frame."""
    descriptor = message.DESCRIPTOR
    return str(descriptor.name) if descriptor.file.package == PACKAGE else f".{descriptor.full_name}"


def _columns(table: pd.DataFrame, fields: Mapping[str, Any]) -> dict[Any, Any]:
    """Columns without a field of their own travel as text, in the tables that allow it."""
    if OTHER_COLUMNS not in fields:
        return dict(table.items())
    others = [{"name": name, "values": table[name]} for name in table if name not in fields]
    return {**{name: table[name] for name in table if name in fields}, OTHER_COLUMNS: others}


def _names_given(value: Any) -> list[str]:
    if isinstance(value, Mapping):
        return [name for name, given in value.items() if given is not None]
    if dataclasses.is_dataclass(value):
        return [field.name for field in dataclasses.fields(value) if getattr(value, field.name) is not None]
    return []


def _value(field: FieldDescriptor, content: Any, objects: Objects) -> Any:
    if field.message_type is None:
        if not field.is_repeated:
            return content
        return (
            list(content)
            if field.cpp_type == field.CPPTYPE_STRING
            else np.array(content, FIELD_DTYPES.get(field.cpp_type, np.int64))
        )
    if field.message_type.GetOptions().map_entry:
        return {key: decode(item, objects) if hasattr(item, "ListFields") else item for key, item in content.items()}
    return [decode(item, objects) for item in content] if field.is_repeated else decode(content, objects)


def _table(message: Any, fields: dict[str, Any]) -> pd.DataFrame:
    """A table without rows has all its columns."""
    columns: dict[str, pd.Series] = {}
    for field in message.DESCRIPTOR.fields:
        if field.name == OTHER_COLUMNS:
            columns |= {
                column.name: pd.Series(list(column.values), dtype=str)
                for column in message.other_columns
                if column.name not in fields
            }
        elif field.name in fields or not fields:
            is_text = field.cpp_type == field.CPPTYPE_STRING
            columns[field.name] = pd.Series(
                fields.get(field.name, []), dtype=str if is_text else FIELD_DTYPES.get(field.cpp_type, np.int64)
            )
    if len({len(column) for column in columns.values()}) > 1:
        raise ValueError("its columns differ in length")
    return pd.DataFrame(columns)


def _tensor_fields(array: Array, objects: Objects) -> dict[str, Any]:
    if array.dtype.kind in "UO":
        return {"shape": array.shape, "type": common_pb2.DATA_TYPE_TEXT, "texts": array.ravel()}
    wider = common_pb2.DATA_TYPE_INT64 if array.dtype.kind in "iu" else common_pb2.DATA_TYPE_FLOAT64
    kind = next((kind for kind, element in DTYPES.items() if element == array.dtype), wider)
    content = array.astype(DTYPES[kind], copy=False).tobytes()
    place = {"data": content} if len(content) <= INLINE_BYTES else {"object": objects.put(content)}
    return {"shape": array.shape, "type": kind, **place}


def _array(tensor: common_pb2.Tensor, objects: Objects) -> Array:
    shape = tuple(tensor.shape)
    if len(shape) > MAX_DIMENSIONS or min(shape, default=0) < 0:
        raise ValueError(f"{shape[: MAX_DIMENSIONS + 1]} is no shape")
    if math.prod(max(side, 1) for side in shape) > MAX_ELEMENTS:
        raise LimitError("Tensor", f"{shape} is past the limit of {MAX_ELEMENTS:,} elements", "Send it in parts.")
    if tensor.type == common_pb2.DATA_TYPE_TEXT:
        if max(map(len, tensor.texts), default=0) > LONGEST_TEXT:
            raise ValueError(f"a text is longer than {LONGEST_TEXT:,} characters")
        return np.array(list(tensor.texts), str).reshape(shape)
    if tensor.values:
        return np.array(tensor.values).astype(DTYPES.get(tensor.type, float)).reshape(shape)
    content = objects.read(tensor.object) if tensor.HasField("object") else tensor.data
    element = DTYPES[tensor.type]
    return np.frombuffer(content, "u1" if element.kind == "b" else element).reshape(shape).astype(element)
