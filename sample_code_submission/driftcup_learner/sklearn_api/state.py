"""What an estimator's pickle holds. It names no module inside the package, so that those can move.

The state of a fitted estimator has two parts. Its `Essentials` are plain values, which every later
release reads. The whole `StreamLearner`, with its fitted members, is a pickle within the pickle,
which is opened only under the same `FORMAT_VERSION` and the same versions of the libraries.
"""

from __future__ import annotations

import io
import pickle
import sys
import warnings
from collections.abc import Callable
from importlib import import_module
from types import FunctionType
from typing import Any

import sklearn

from .stream import Essentials, StreamLearner

# Raise this when any object inside a StreamLearner gains, loses or renames an attribute.
FORMAT_VERSION = 3
# The modules whose classes and functions a StreamLearner holds. The inner pickle gives those by
# name alone. LightGBM's comes last, so that it is imported only for a pickle that needs it.
MODULES = [
    f"driftcup_learner.{name}"
    for name in (
        "adaptive.concepts",
        "adaptive.entities",
        "adaptive.features",
        "adaptive.fitted",
        "adaptive.fitting",
        "adaptive.free_text",
        "adaptive.learners",
        "adaptive.pool",
        "adaptive.strategy",
        "adaptive.tuning",
        "adaptive.weights",
        "detectors.auto",
        "detectors.borrowed",
        "detectors.fhddm",
        "detectors.stacked",
        "history",
        "layout",
        "learner",
        "objectives",
        "plan",
        "pending",
        "roster",
        "rows",
        "search.portfolio",
        "sklearn_api.intervals",
        "sklearn_api.stream",
        "adaptive.lightgbm_trees",
    )
]
Attributes = dict[str, Any]


def pack(attributes: Attributes) -> dict[str, Any]:
    """Return the state to pickle for an estimator that has these attributes."""
    attributes = dict(attributes)
    state: dict[str, Any] = {"format_version": FORMAT_VERSION, "attributes": attributes}
    if _is_ours(type(attributes.get("detector"))):
        state["detector"] = _dump(attributes.pop("detector"), lambda _: False)
    if "_stream" in attributes:
        stream = attributes.pop("_stream")
        state["essentials"] = dict(vars(stream.essentials()))
        state["libraries"] = _library_versions()
        state["stream"] = _dump_stream(stream)
    return state


def unpack(state: dict[str, Any]) -> tuple[Attributes, Essentials | None]:
    """Return an estimator's attributes, and the essentials if its members must be fitted again."""
    if "format_version" not in state:
        return _unpack_unversioned(state)
    if state["format_version"] > FORMAT_VERSION:
        raise pickle.UnpicklingError(
            f"this estimator was pickled in format {state['format_version']}, but this release of "
            f"driftcup reads formats up to {FORMAT_VERSION}; upgrade driftcup to open it"
        )
    attributes = dict(state["attributes"])
    if "detector" in state:
        attributes["detector"] = _load(*state["detector"])
    if "stream" not in state:
        return attributes, None
    try:
        attributes["_stream"] = _load_stream(state)
    except Exception as error:  # another library's unpickling can raise anything
        warnings.warn(
            f"the pickled ensemble cannot be used here ({error}); the labelled rows and the alarms "
            "are kept, and the ensemble is fitted again",
            stacklevel=3,
        )
        return attributes, Essentials(**state["essentials"])
    return attributes, None


def _unpack_unversioned(state: Attributes) -> tuple[Attributes, Essentials | None]:
    """Read a state from before format 1, whose inner objects `load` has made placeholders of."""
    attributes = dict(state)
    if "_follower" not in attributes:
        return attributes, None
    follower = attributes.pop("_follower")
    if "_order" in attributes:
        attributes["_classes_met"] = attributes.pop("_order").to_numpy()
    history = follower.learner.history
    concepts = follower.learner.strategy.concepts
    return attributes, Essentials(
        n_classes=follower.learner.info.n_classes,
        seed=follower.learner.info.seed,
        X=history.rows.X,
        y=history.rows.y,
        batch=history.rows.batch,
        target_scale=getattr(history.task, "_scale", None),
        n_latest=len(history.latest.y),
        n_in_concept=min(len(history.rows.y), history.seen - concepts._start),
        concept=concepts.current,
        pending=follower._waiting,
        alarms=follower.alarms,
        n_learnt=follower._taken,
        n_rounds=follower._rounds,
    )


def _library_versions() -> str:
    lightgbm = getattr(sys.modules.get("lightgbm"), "__version__", "absent")
    return f"scikit-learn {sklearn.__version__} and LightGBM {lightgbm}"


def _dump_stream(stream: StreamLearner) -> tuple[bytes, list[object]]:
    detector = stream.learner.info.params["detector"]
    is_foreign = not isinstance(detector, str) and not _is_ours(type(detector))

    def stays_outside(value: object) -> bool:
        # The rows are in the essentials already. A user's detector may need their own pickler,
        # such as cloudpickle.
        is_history = value is stream.learner.history.rows.X
        return is_history or (is_foreign and type(value) is type(detector))

    return _dump(stream, stays_outside)


def _load_stream(state: dict[str, Any]) -> StreamLearner:
    if state["format_version"] != FORMAT_VERSION:
        raise pickle.UnpicklingError("it is from an earlier release of driftcup")
    if state["libraries"] != _library_versions():
        raise pickle.UnpicklingError(
            f"it was fitted with {state['libraries']}, not {_library_versions()}"
        )
    return _load(*state["stream"])


def _is_ours(value: object) -> bool:
    """Tell whether `value` is a class or a function of one of the `MODULES`."""
    return isinstance(value, (type, FunctionType)) and value.__module__ in MODULES


def _dump(value: object, stays_outside: Callable[[object], bool]) -> tuple[bytes, list[object]]:
    """Return a pickle of `value`, and the objects that it refers to by their place in a list."""
    outside: list[object] = []

    class Pickler(pickle.Pickler):
        def persistent_id(self, part: Any) -> str | int | None:
            if _is_ours(part):
                return part.__name__
            if stays_outside(part):
                outside.append(part)
                return len(outside) - 1
            return None

    file = io.BytesIO()
    Pickler(file).dump(value)
    return file.getvalue(), outside


def _load(data: bytes, outside: list[object]) -> Any:
    class Unpickler(pickle.Unpickler):
        def persistent_load(self, key: str | int) -> object:
            return outside[key] if isinstance(key, int) else _find(key)

    return Unpickler(io.BytesIO(data)).load()


def _find(name: str) -> object:
    for module in MODULES:
        found = getattr(import_module(module), name, None)
        if _is_ours(found):
            return found
    raise pickle.UnpicklingError(f"this release of driftcup has no {name}")
