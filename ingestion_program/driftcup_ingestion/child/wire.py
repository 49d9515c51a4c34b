"""Messages between harness and child: a JSON header, then raw buffers. Nothing is pickled."""

import json
import socket
import struct
from typing import Any, Dict, List, Sequence, Tuple

Header = Dict[str, Any]
STABLE_CODES = 10_000  # how many values of a text column both sides remember between batches
MAX_HEADER_BYTES = 16 << 20
_LENGTH = struct.Struct("!I")


def send(channel: socket.socket, header: Header, buffers: Sequence[Any] = ()) -> None:
    """Send one message. Buffers are bytes or contiguous arrays."""
    text = json.dumps([header, [memoryview(buffer).nbytes for buffer in buffers]]).encode()
    channel.sendall(_LENGTH.pack(len(text)) + text)
    for buffer in buffers:
        if memoryview(buffer).nbytes:
            channel.sendall(buffer)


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
        return header, [_read(channel, size) for size in sizes]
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
