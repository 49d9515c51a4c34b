"""The child's loop: load ``model.py`` and answer the harness's calls."""

import collections
import errno
import math
import os
import socket
import sys
import threading
import time
from typing import Any, Deque, List, Tuple

from . import memory, wire
from .driver import Driver, import_model
from .exceptions import describe_exception
from .info import LiveState

Reply = Tuple[wire.Message, List[Any]]
# So many refused sockets, so quickly, are a loop.
REFUSALS = 2000
REFUSAL_SECONDS = 10


class Host:
    """Passes the harness's calls on to one model."""

    def __init__(self, channel: socket.socket) -> None:
        self._channel = channel
        self._sending = threading.Lock()
        self._pid = os.getpid()
        self._folder = os.getcwd()  # which the model may remove
        self._live = LiveState(self._report)
        self._largest = 0  # bytes of a batch

    def answer(self, request: wire.Message, buffers: List[Any]) -> None:
        """Carry out one call, and reply with its result or its failure."""
        self._live.deadline = request["deadline"]
        memory.is_tight = request["is_tight"]
        self._largest = max(self._largest, sum(memoryview(buffer).nbytes for buffer in buffers))
        try:
            reply: Reply = getattr(self, "_" + request["call"])(request, buffers) or ({}, [])
        except BaseException as error:
            failure = describe_exception(error, self._folder)
            print(failure.get("traceback", ""), end="", file=sys.__stderr__)
            reply = {"failure": failure}, []
        memory.give_back(self._largest)
        self._send(*reply)

    def _send(self, header: wire.Message, buffers: List[Any]) -> None:
        """Send a message, unless this is a process that the model forked."""
        if os.getpid() == self._pid:
            with self._sending:
                wire.send(self._channel, header, buffers)

    def _report(self, event: wire.Message) -> None:
        print("[{kind}] {message}".format(**event))
        self._send({"event": event}, [])

    def _greet(self, request: wire.Message, buffers: List[Any]) -> None:
        """Show that this process has started, before anything of the model's is imported."""

    def _start(self, request: wire.Message, buffers: List[Any]) -> None:
        self._driver = Driver(lambda: import_model(self._folder), request, self._live)

    def _train(self, request: wire.Message, buffers: List[Any]) -> None:
        self._driver.train(buffers, request["last"])

    def _predict(self, request: wire.Message, buffers: List[Any]) -> Reply:
        values = self._driver.predict(buffers, request["batch"], request["start"])
        fits = values.nbytes <= request["max_bytes"]  # if not, the shape alone tells the fault
        reply = {"shape": values.shape, "seconds": self._driver.interface.seconds}
        return reply, [values.ravel()] if fits else []

    def _update(self, request: wire.Message, buffers: List[Any]) -> None:
        self._driver.update(buffers, request["batch"], request["last"])


def _end_endless_retries(channel: socket.socket) -> None:
    """Report a process, forked ones too, that asks for a network socket again and again.

    It would use up the budget and say nothing. This is a courtesy; the kernel does the refusing.
    """
    plain = socket.socket.__init__
    moments: Deque[float] = collections.deque(maxlen=REFUSALS)

    def counted(*arguments: Any, **options: Any) -> None:
        try:
            plain(*arguments, **options)
        except OSError as error:
            if error.errno == errno.ENETDOWN:
                moments.append(time.monotonic())
            if len(moments) == REFUSALS and moments[-1] - moments[0] < REFUSAL_SECONDS:
                moments.clear()
                wire.send(channel, {"failure": {"reason": "network_loop"}}, [])
            raise

    socket.socket.__init__ = counted  # type: ignore[method-assign]


def serve(descriptor: int) -> None:
    """Answer calls on the inherited socket until the harness ends this process."""
    os.set_inheritable(descriptor, False)
    channel = socket.socket(socket.AF_UNIX, socket.SOCK_STREAM, 0, descriptor)
    host = Host(channel)
    _end_endless_retries(channel)
    while True:
        host.answer(*wire.receive(channel, math.inf))
