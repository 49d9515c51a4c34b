"""How far the local clock of a column of dates is ahead of UTC."""

from __future__ import annotations

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from .arrow_types import as_numbers
from .dates import read_dates
from .numbers import matches

_AFTER_THE_TIME = r":\d\d(?:[.,]\d+)?(?: ?[AaPp][Mm])?(?P<zone> ?[A-Z(+-].*)$"
_NOON = "2000-01-01 12:00:00"


def declared_offsets(moments: pa.ChunkedArray, rows: np.ndarray) -> np.ndarray:
    """Return the offsets of some rows of timestamps with a zone, in seconds."""
    moments = moments.take(rows)
    local = as_numbers(pc.local_timestamp(moments)).to_numpy(zero_copy_only=False)
    return (local - as_numbers(moments).to_numpy(zero_copy_only=False)).round()


def names_zones(dates: pa.Array) -> bool:
    """Tell whether the first of some dates end in a zone or an offset."""
    return bool(matches(dates[:100], _AFTER_THE_TIME).any())


def written_offsets(dates: pa.DictionaryArray, rows: np.ndarray) -> np.ndarray:
    """Return the offsets that some rows of dates end in, in seconds, or 0 where they name none."""
    found = pc.struct_field(pc.extract_regex(dates.dictionary, _AFTER_THE_TIME), "zone")
    zones = found.fill_null("").dictionary_encode()
    noons = read_dates(pa.array([_NOON + zone for zone in ["", *zones.dictionary.to_pylist()]]), "")
    offsets = np.nan_to_num(noons[0] - noons[1:])
    return offsets[zones.indices.take(dates.indices.take(rows)).to_numpy()]
