import contextlib

import pytest

import lab


@pytest.fixture
def path(tmp_path):
    """Builds a network with servers, plants these faults, and gives the near host's udpmon.

    A second call replaces the first network, so a test can be run again.
    """
    with contextlib.ExitStack() as stack:

        def build(*faults, **shape):
            stack.close()
            network = stack.enter_context(lab.network(**shape))
            for fault in faults:
                network.plant(fault)
            return stack.enter_context(lab.serving(network, tmp_path))

        yield build
