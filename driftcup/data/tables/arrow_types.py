"""What Arrow's types mean as kinds of column, and as numbers or text."""

from __future__ import annotations

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import types

PER_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}


def plain(values: pa.ChunkedArray) -> pa.ChunkedArray:
    """Return a column without the layouts and wrappers that mean nothing to a model."""
    kind = values.type
    if isinstance(kind, pa.BaseExtensionType):
        storage = pa.chunked_array([chunk.storage for chunk in values.chunks], kind.storage_type)
        if kind.extension_name == "arrow.uuid":
            return pa.chunked_array([[v and v.hex() for v in storage.to_pylist()]], pa.string())
        return plain(storage)
    if types.is_dictionary(kind):
        words = plain(pa.chunked_array([], kind.value_type)).type
        return values.cast(pa.dictionary(pa.int32(), words, kind.ordered))
    if is_list(kind) and types.is_string_view(kind.value_type):
        return values.cast(pa.large_list(pa.string()))
    if types.is_run_end_encoded(kind):
        return plain(pc.run_end_decode(values))
    if types.is_string_view(kind) or types.is_large_string(kind):
        return values.cast(pa.string())
    return values.cast(pa.float32()) if types.is_float16(kind) else values


def kind_of(kind: pa.DataType) -> str:
    """Return the kind of column that a type declares."""
    if is_list(kind):
        return "Multi-value"
    if is_moment(kind):
        return "Time"
    return "Numerical" if is_number(kind) else "Categorical"


def is_list(kind: pa.DataType) -> bool:
    """Tell whether each value is several items."""
    return bool(types.is_list(kind) or types.is_large_list(kind) or types.is_fixed_size_list(kind))


def is_moment(kind: pa.DataType) -> bool:
    """Tell dates and timestamps from other types."""
    return bool(types.is_timestamp(kind) or types.is_date(kind))


def is_number(kind: pa.DataType) -> bool:
    """Tell whether `as_numbers` takes a type."""
    tests = (types.is_integer, types.is_floating, types.is_decimal, types.is_boolean, types.is_null)
    return any(test(kind) for test in tests) or (
        types.is_temporal(kind) and not types.is_interval(kind)
    )


def as_numbers(values: pa.ChunkedArray) -> pa.Array:
    """Return integers and floats as they are, uncopied, and other types as floats.

    A moment becomes seconds since 1970 UTC, and a duration or a time of day becomes seconds.
    """
    array = values.chunk(0) if values.num_chunks == 1 else values.combine_chunks()
    kind = array.type
    if types.is_date(kind):
        return _seconds(array.cast(pa.timestamp("ms")))
    if types.is_time(kind):
        return _seconds(array.cast(pa.time64("ns")))
    if types.is_temporal(kind):
        return _seconds(array)
    if types.is_decimal(kind):  # the direct cast can be off in the last digit
        return array.cast(pa.string()).cast(pa.float64())
    return array if types.is_integer(kind) or types.is_floating(kind) else array.cast(pa.float64())


def as_text(values: pa.ChunkedArray) -> pa.ChunkedArray:
    """Spell each value, with a list's items joined by commas. Raises if a type has no spelling."""
    if types.is_dictionary(values.type):
        values = values.cast(values.type.value_type)
    if is_list(values.type):
        return pc.binary_join(values.cast(pa.list_(pa.string())), ",")
    if types.is_floating(values.type):
        values = pc.if_else(pc.is_nan(values), None, values)
    return values.cast(pa.string())


def _seconds(array: pa.Array) -> pa.Array:
    ticks = array.view(pa.int64()).fill_null(0).to_numpy()
    whole, rest = np.divmod(ticks, PER_SECOND[array.type.unit])
    missing = array.is_null().to_numpy(zero_copy_only=False)
    return pa.array(whole + rest / PER_SECOND[array.type.unit], mask=missing)
