import sys

from udpmon.cli import main

sys.exit(main())
