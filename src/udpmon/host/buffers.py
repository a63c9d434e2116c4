"""Socket buffers, in bytes and in time of a stream."""

from __future__ import annotations

SMALLEST_REQUEST = 4 << 20
LARGEST_REQUEST = 64 << 20
# A receiver is held up this long now and then on any busy host.
COMFORTABLE_MS = 10.0


def _charge(packet_size: int) -> int:
    """What the kernel counts against the buffer for one packet. Drivers differ a little."""
    return (1 << (packet_size + 378 - 1).bit_length()) + 256


def held_ms(granted: int, packet_size: int, packet_rate: float) -> float:
    """How much of the stream a buffer holds. The kernel allows twice what it grants."""
    return 2 * granted // _charge(packet_size) / packet_rate * 1000


def wanted(packet_size: int, packet_rate: float) -> int:
    """The buffer to ask for: 100 ms of the stream, in whole MiB."""
    mebibytes = -(-int(packet_rate / 10) * _charge(packet_size) // 2 // (1 << 20))
    return min(max(mebibytes << 20, SMALLEST_REQUEST), LARGEST_REQUEST)
