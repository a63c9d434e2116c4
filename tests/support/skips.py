"""With UDPMON_STRICT_SKIPS set, as it is in CI, a skip that is not expected is a failure."""

import os
import re

STRICT = bool(os.environ.get("UDPMON_STRICT_SKIPS"))

# Other people's servers, programs and captures, which a checkout cannot provide.
_EXPECTED = [
    "UDPMON_REFERENCE_DATA",
    "UDPMON_TEST_(ESMOND|ESMOND_TOKEN|JIVE5AB|PSCONFIG_PYTHON|UDPMON) ",
    "UDPMON_TEST_(NSI_SCHEMAS|OPENNSA) ",
    "UDPMON_TEST_KERNELS",  # These tests have a stage of their own, which sets it.
    *(["needs root"] if os.geteuid() else []),
]


def fail_if_unexpected(report):
    """Takes the report of a test or of a module's collection."""
    if not STRICT or not report.skipped or hasattr(report, "wasxfail"):
        return
    reason = report.longrepr[2]
    if not re.match(f"(Skipped: )?({'|'.join(_EXPECTED)})", reason):
        report.outcome = "failed"
        report.longrepr = f"{reason}. This skip is not among those in tests/support/skips.py."
