"""How many seconds each end of a control connection waits.

docs/reference/run-and-serve.md states these to users.
"""

HEARTBEAT = 3.0  # between heartbeats, in each direction
DOUBT = 10.0  # of silence, before the client opens a new connection
CLOSED = 2.5  # for an end that has closed its connection and left the data path
VANISHED = 300.0  # for an end that is silent on the connection and on the data path
UNREACHABLE = 20.0  # after the stream, for a server whose host does not answer
STALLED = 60.0  # after the stream, for a server whose host answers
KEPT = 300.0  # for a client to fetch a finished run's result
