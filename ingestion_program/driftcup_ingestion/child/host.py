"""The child's loop: load ``model.py`` and answer the harness's calls."""

import importlib
import math
import os
import random
import socket
import sys
import threading
import traceback
from typing import Any, List, Tuple

import numpy as np
import pandas as pd

from . import wire
from .frames import FrameBuilder
from .interfaces import AutoML3, Info, Native, is_automl3

HERE = os.path.dirname(os.path.abspath(__file__))
_PLUMBING = (HERE, "<frozen", importlib.__file__ or HERE)
Reply = Tuple[wire.Header, List[Any]]


class RuleError(Exception):
    """The submission breaks the interface. The arguments are a reason code and a detail."""


class Host:
    """Holds the model of one dataset."""

    def __init__(self, channel: socket.socket) -> None:
        self._channel = channel
        self._sending = threading.Lock()
        self._pid = os.getpid()
        Info.send_event = lambda event: self._send({"event": event}, [])

    def answer(self, request: wire.Header, buffers: List[Any]) -> None:
        """Carry out one call, and reply with its result or its failure."""
        Info.deadline = request["deadline"]
        try:
            reply = getattr(self, "_" + request["call"])(request, buffers)
        except BaseException as error:
            reply = {"failure": _describe(error)}, []
        self._send(*reply)

    def _send(self, header: wire.Header, buffers: List[Any]) -> None:
        """Send a message, unless this is a process that the model forked."""
        if os.getpid() == self._pid:
            with self._sending:
                wire.send(self._channel, header, buffers)

    def _start(self, request: wire.Header, buffers: List[Any]) -> Reply:
        """Import the submission and construct its model."""
        info = Info(request["info"])
        self._frames = FrameBuilder(info.feature_types, request["names"], request["escaped"])
        random.seed(info.seed)
        np.random.seed(info.seed)
        sys.path.insert(0, os.getcwd())
        sys.path.append(os.path.join(HERE, "importable"))
        model_class = getattr(importlib.import_module("model"), "Model", None)
        if not callable(model_class):
            raise RuleError("no_model", "")
        for method in ("fit", "predict"):
            if not hasattr(model_class, method):
                raise RuleError("no_method", method)
        self._driver: Any = (
            AutoML3(model_class, info, request)
            if is_automl3(model_class)
            else Native(model_class, info, self._frames)
        )
        return {}, []

    def _train(self, request: wire.Header, buffers: List[Any]) -> Reply:
        """Hand over a training batch; its labels are the last buffer."""
        y = _labels(buffers.pop())
        self._driver.train(self._build(buffers), y, request["last"])
        return {}, []

    def _predict(self, request: wire.Header, buffers: List[Any]) -> Reply:
        """Predict a test batch and reply with float64 values."""
        values = _as_numbers(self._driver.predict(self._build(buffers)))
        fits = values.nbytes <= request["max_bytes"]  # if not, the shape alone tells the fault
        return {"shape": values.shape}, [values.ravel()] if fits else []

    def _update(self, request: wire.Header, buffers: List[Any]) -> Reply:
        """Reveal the labels of the batch just predicted."""
        self._driver.update(_labels(buffers.pop()))
        return {}, []

    def _build(self, buffers: List[Any]) -> pd.DataFrame:
        frame = self._frames.build(buffers)
        buffers.clear()  # frees the raw batch before the model starts on it
        return frame


def serve(descriptor: int) -> None:
    """Answer calls on the inherited socket until the harness ends this process."""
    os.set_inheritable(descriptor, False)
    channel = socket.socket(socket.AF_UNIX, socket.SOCK_STREAM, 0, descriptor)
    host = Host(channel)
    while True:
        host.answer(*wire.receive(channel, math.inf))


def _labels(buffer: bytearray) -> np.ndarray:
    return np.frombuffer(buffer, np.int16).astype(np.int64)


def _as_numbers(predictions: Any) -> np.ndarray:
    if predictions is None:
        raise RuleError("not_numbers", "got None; is a return statement missing?")
    try:
        values = np.asarray(predictions)
        if values.dtype.kind in "US" or (
            values.dtype.kind == "O" and any(isinstance(v, (str, bytes)) for v in values.flat)
        ):
            raise TypeError("got text")
        if values.dtype.kind not in "biufO":
            raise TypeError("got values of type {}".format(values.dtype))
        return values.astype(np.float64)
    except (TypeError, ValueError) as error:
        raise RuleError("not_numbers", str(error)) from None


def _describe(error: BaseException) -> wire.Header:
    if isinstance(error, RuleError):
        return {"reason": error.args[0], "detail": error.args[1]}
    if isinstance(error, SystemExit) and isinstance(error.code, str):
        return {"reason": "refusal", "detail": error.code[:1000]}  # a message needs no traceback
    # Start the traceback at the submission's first frame.
    frames = error.__traceback__
    while frames and frames.tb_frame.f_code.co_filename.startswith(_PLUMBING):
        frames = frames.tb_next
    text = "".join(traceback.format_exception(type(error), error, frames))
    text = text.replace(os.getcwd() + os.sep, "")
    sys.__stderr__.write(text)  # type: ignore[union-attr]
    reasons = [
        (ImportError, "import"),
        (SystemExit, "exit"),
        (MemoryError, "memory"),
        (EOFError, "eof"),
        (PermissionError, "permission"),
    ]
    return {
        "reason": next((name for kind, name in reasons if isinstance(error, kind)), "exception"),
        "detail": traceback.format_exception_only(type(error), error)[-1].strip()[:1000],
        "traceback": text[-8000:],
    }
