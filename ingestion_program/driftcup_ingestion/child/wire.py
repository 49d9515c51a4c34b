"""Messages between harness and child: a JSON header, then raw buffers. Nothing is pickled.

The header gives each buffer's type and size, so an array arrives with the type that it was sent in.
"""

import json
import socket
import struct
from itertools import accumulate
from typing import Any, Dict, List, Tuple

import numpy as np

from .memory import give_back

Message = Dict[str, Any]
STABLE_CODES = 10_000  # how many values of a text column both sides remember between batches
MAX_HEADER_BYTES = 16 << 20
SMALL_BYTES = 1 << 20  # a message under this is sent and read in one piece
TYPES = ("bytes", "i1", "i2", "i4", "i8", "f8")
_LENGTH = struct.Struct("!I")


def send(channel: socket.socket, header: Message, buffers: List[Any]) -> None:
    """Send one message. Buffers are bytes or contiguous arrays, and leave the list as they go."""
    sizes = [memoryview(buffer).nbytes for buffer in buffers]
    types = [b.dtype.str[1:] if isinstance(b, np.ndarray) else "bytes" for b in buffers]
    text = json.dumps([header, types, sizes]).encode()
    buffers.insert(0, _LENGTH.pack(len(text)) + text)
    if sum(sizes) < SMALL_BYTES:
        buffers[:] = [b"".join(buffers)]
    freed = 0
    while buffers:
        size = memoryview(buffers[0]).nbytes
        if size:
            channel.sendall(buffers[0])
        del buffers[0]
        freed = give_back(freed + size)
    give_back(sum(sizes))


def receive(channel: socket.socket, max_bytes: float) -> Tuple[Message, List[Any]]:
    """Receive one message.

    Raises EOFError if the other side is gone, and ValueError if the message is malformed or
    its buffers exceed `max_bytes`.
    """
    (length,) = _LENGTH.unpack(_read(channel, _LENGTH.size))
    if length > max(MAX_HEADER_BYTES, max_bytes):
        raise ValueError("oversized header")
    try:
        header, types, sizes = json.loads(_read(channel, length).decode())
        if not isinstance(header, dict) or min(sizes, default=0) < 0 or sum(sizes) > max_bytes:
            raise ValueError("malformed message")
        if len(types) != len(sizes) or not set(types) <= set(TYPES):
            raise ValueError("malformed message")
        parts = zip(types, _read_parts(channel, sizes))
        return header, [b if kind == "bytes" else np.frombuffer(b, kind) for kind, b in parts]
    except (TypeError, RecursionError):
        raise ValueError("malformed message") from None


def _read_parts(channel: socket.socket, sizes: List[int]) -> List[bytearray]:
    if sum(sizes) >= SMALL_BYTES:
        return [_read(channel, size) for size in sizes]
    whole = _read(channel, sum(sizes))
    return [whole[end - size : end] for size, end in zip(sizes, accumulate(sizes))]


def _read(channel: socket.socket, size: int) -> bytearray:
    buffer = bytearray(size)
    rest = memoryview(buffer)
    while rest:
        count = channel.recv_into(rest, len(rest), socket.MSG_WAITALL)
        if not count:
            raise EOFError
        rest = rest[count:]
    return buffer
