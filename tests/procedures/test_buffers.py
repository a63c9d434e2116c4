import socket

import pytest

from udpmon.host import buffers


@pytest.mark.parametrize("size", [1472, 8040])
def test_the_estimate_is_near_what_this_kernels_socket_holds(size):
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as sock:
        sock.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 200_000)
        granted = sock.getsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF) // 2
        sock.bind(("127.0.0.1", 0))
        sock.settimeout(0.2)
        for _ in range(400):
            sock.sendto(bytes(size), sock.getsockname())
        held = 0
        with pytest.raises(socket.timeout):
            while sock.recv(1):
                held += 1
    # At 1000 packets a second, milliseconds are packets. Some kernels hold more than we expect.
    assert 0.4 * held <= buffers.held_ms(granted, size, 1000) <= 1.1 * held
