"""Messages between harness and child: a JSON header, then raw buffers. Nothing is pickled."""

import json
import socket
import struct
from itertools import accumulate
from typing import Any, Dict, List, Tuple

from .memory import give_back

Header = Dict[str, Any]
STABLE_CODES = 10_000  # how many values of a text column both sides remember between batches
MAX_HEADER_BYTES = 16 << 20
SMALL_BYTES = 1 << 20  # a message under this is sent and read in one piece
_LENGTH = struct.Struct("!I")


def code_type(count: int) -> str:
    """Name the type of a column's codes, given its number of values. pandas picks the same."""
    return "i1" if count < 2**7 - 1 else "i2" if count < 2**15 - 1 else "i4"


def send(channel: socket.socket, header: Header, buffers: List[Any]) -> None:
    """Send one message. Buffers are bytes or contiguous arrays, and leave the list as they go."""
    sizes = [memoryview(buffer).nbytes for buffer in buffers]
    text = json.dumps([header, sizes]).encode()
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


def receive(channel: socket.socket, max_bytes: float) -> Tuple[Header, List[bytearray]]:
    """Receive one message.

    Raises EOFError if the other side is gone, and ValueError if the message is malformed or
    its buffers exceed `max_bytes`.
    """
    (length,) = _LENGTH.unpack(_read(channel, _LENGTH.size))
    if length > MAX_HEADER_BYTES:
        raise ValueError("oversized header")
    try:
        header, sizes = json.loads(_read(channel, length).decode())
        if not isinstance(header, dict) or min(sizes, default=0) < 0 or sum(sizes) > max_bytes:
            raise ValueError("malformed message")
        if sum(sizes) >= SMALL_BYTES:
            return header, [_read(channel, size) for size in sizes]
        whole = _read(channel, sum(sizes))
        return header, [whole[end - size : end] for size, end in zip(sizes, accumulate(sizes))]
    except (TypeError, RecursionError):
        raise ValueError("malformed message") from None


def _read(channel: socket.socket, size: int) -> bytearray:
    buffer = bytearray(size)
    rest = memoryview(buffer)
    while rest:
        count = channel.recv_into(rest, len(rest), socket.MSG_WAITALL)
        if not count:
            raise EOFError
        rest = rest[count:]
    return buffer
