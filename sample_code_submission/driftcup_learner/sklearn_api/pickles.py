"""Opening pickles of any release, whose inner modules may have moved or gone."""

from __future__ import annotations

import bz2
import gzip
import io
import lzma
import os
import pickle
import zlib
from collections.abc import Callable, Collection
from inspect import signature
from pathlib import Path
from types import FunctionType
from typing import Any

import pandas as pd
from joblib.numpy_pickle import NumpyUnpickler

from ..detectors import FHDDM, Auto, StackedFHDDM
from .estimators import DriftClassifier, DriftRegressor

# The classes that a user may have pickled or given as a parameter, wherever they were defined.
PUBLIC = {
    kind.__name__: kind for kind in (DriftClassifier, DriftRegressor, FHDDM, StackedFHDDM, Auto)
}
# The libraries that ensemble members are made of.
MEMBER_LIBRARIES = ("sklearn", "lightgbm", "scipy", "numpy.random", "autosklearn", "ConfigSpace")
# By the first bytes of a file. These are the standard library's among joblib's compressors.
DECOMPRESSORS: dict[bytes, Callable[[bytes], bytes]] = {
    b"\x1f\x8b": gzip.decompress,
    b"BZh": bz2.decompress,
    b"\xfd7zXZ": lzma.decompress,
    b"\x5d\x00\x00": lzma.decompress,
    b"\x78": zlib.decompress,
}


def load(path: str | os.PathLike[str]) -> Any:
    """Open a pickled estimator of this or any earlier release of driftcup.

    An estimator that was pickled by this release, with the same versions of scikit-learn and
    LightGBM, continues exactly where it stopped. Any other keeps its parameters, its labelled rows
    and its alarms. Its ensemble is then fitted again, so a row's prediction can differ noticeably,
    and its drift detector starts afresh.

    .. warning::
       Opening a pickle can run any code. Open only files that you trust.

    Parameters
    ----------
    path : str or path-like
        A file written by ``pickle.dump`` or ``joblib.dump``. It may be compressed with gzip, bzip2,
        xz or zlib.

    Returns
    -------
    object
        What was pickled: a :class:`DriftClassifier`, a :class:`DriftRegressor`, or anything that
        holds them, such as a pipeline or a dict.

    Raises
    ------
    pickle.UnpicklingError
        If the file is not a pickle, is from a later release, or cannot be opened whole.

    Examples
    --------
    >>> import pickle
    >>> from driftcup_learner import DriftRegressor, load
    >>> with open("model.pkl", "wb") as file:
    ...     pickle.dump(DriftRegressor(metric="mae"), file)
    >>> load("model.pkl")
    DriftRegressor(metric='mae')
    """
    data = Path(path).read_bytes()
    try:
        return _unpickle_whole(_decompress(data))
    except Exception as error:  # a pickle can raise anything
        raise pickle.UnpicklingError(f"{path} cannot be opened: {error}") from error


def _decompress(data: bytes) -> bytes:
    for start, decompress in DECOMPRESSORS.items():
        if data.startswith(start):
            return decompress(data)
    return data


def _unpickle_whole(data: bytes) -> Any:
    # Only pickles from before format 1 name inner modules. Their members are thrown away, and other
    # versions of the libraries may have written them. So those libraries' classes are skipped,
    # apart from any that turn out to be used outside our estimators, as in a pipeline.
    skipped = MEMBER_LIBRARIES if b"driftcup_learner." in data else ()
    loaded, missing = _unpickle(data, skipped)
    if missing:
        loaded, missing = _unpickle(data, skipped, needed=missing)
    if missing:
        raise pickle.UnpicklingError(
            f"it holds {min(missing)} outside a DriftClassifier or DriftRegressor, and only those "
            "can be carried between releases"
        )
    return loaded


class _Placeholder:
    """Holds the attributes of an object whose class is not imported."""

    origin: str  # that class's dotted path

    def __init__(self, *arguments: object) -> None:
        self.arguments = arguments

    def __setstate__(self, state: object) -> None:
        vars(self).update(state if isinstance(state, dict) else {"state": state})

    def __setitem__(self, key: object, value: object) -> None:  # if the class was a kind of dict
        vars(self).setdefault("items", {})[key] = value

    def __call__(self) -> None:  # functools.partial unpickles only round something callable
        raise NotImplementedError(self.origin)


def _method(owner: object, name: str) -> object:
    """Take the place of `getattr`, which is how a pickle makes a bound method."""
    return owner if isinstance(owner, _Placeholder) else getattr(owner, name)


def _unpickle(
    data: bytes, skipped: Collection[str] = (), needed: Collection[str] = ()
) -> tuple[Any, set[str]]:
    """Unpickle with placeholders for our inner classes, and for those of the `skipped` packages.

    Classes whose paths are `needed` are not skipped. Return the object, and the paths of the
    placeholders that remain in it once the estimators have taken what they need.
    """
    prefixes = tuple(f"{package}." for package in skipped)
    placeholders: dict[str, type] = {}
    is_joblib = b"joblib.numpy_pickle" in data  # then arrays are stored between the pickle's parts
    base: Any = NumpyUnpickler if is_joblib else pickle.Unpickler

    class Unpickler(base):
        def find_class(self, module: str, name: str) -> object:
            origin = f"{module}.{name}"
            is_ours = origin.startswith("driftcup_learner.")
            if is_ours and name in PUBLIC:
                return PUBLIC[name]
            if is_ours or (origin.startswith(prefixes) and origin not in needed):
                placeholder = type(name, (_Placeholder,), {"origin": origin})
                return placeholders.setdefault(origin, placeholder)
            if module == "pandas.core.indexes.numeric":  # gone since pandas 2
                return pd.Index
            found = super().find_class(module, name)
            return _method if found is getattr else found

    file = io.BytesIO(data)
    if not is_joblib:
        unpickler = Unpickler(file)
    elif "ensure_native_byte_order" in signature(NumpyUnpickler).parameters:  # since joblib 1.5
        unpickler = Unpickler("", file, ensure_native_byte_order=True)
    else:
        unpickler = Unpickler("", file)
    loaded = unpickler.load()
    return loaded, _placeholders_in(loaded) if placeholders else set()


def _placeholders_in(value: object) -> set[str]:
    """Return the paths of all placeholders in `value`, which pickling it again comes across."""
    found = set()

    class Visitor(pickle.Pickler):
        def persistent_id(self, part: Any) -> str | None:
            if isinstance(part, type) and issubclass(part, _Placeholder):
                found.add(part.origin)
            return "skipped" if isinstance(part, (type, FunctionType)) else None

    with open(os.devnull, "wb") as nowhere:
        Visitor(nowhere).dump(value)
    return found
