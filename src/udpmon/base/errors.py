"""Failures that reach the user as one message, and the exit statuses."""

EXIT_OK = 0
EXIT_FAIL = 1
EXIT_BAD_INPUT = 2
EXIT_NOT_MEASURED = 3


class UdpmonError(Exception):
    """The job could not be done. The message names the cause and the fix."""

    exit_status = EXIT_NOT_MEASURED


class InputError(UdpmonError):
    """What the user typed or supplied is wrong."""

    exit_status = EXIT_BAD_INPUT
