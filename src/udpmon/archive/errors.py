"""How an archive fails. No message holds a secret."""

from udpmon.base.errors import UdpmonError


class ArchiveError(UdpmonError):
    """The archive did not do the job. Unless ``retryable``, trying again cannot help."""

    retryable = False
    min_wait_s = 0  # a retry sooner than this could meet the first attempt, still under way


class ArchiveUnavailable(ArchiveError):
    """The archive is down, busy or out of reach; the same call may work later."""

    retryable = True


class RunRefused(ArchiveError):
    """This run cannot be stored, though others may be."""


class NotAResult(RunRefused):
    """The value is not valid against the result's schema. The archive has not been touched."""
