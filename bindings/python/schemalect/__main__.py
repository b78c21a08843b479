"""The `schemalect` command."""

import signal
import sys

from . import _native


def main() -> int:
    # Python's own handler only acts between bytecodes, and none runs until the command ends.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    return _native.run(sys.argv[1:])


if __name__ == "__main__":
    sys.exit(main())
