"""The `npusim` command: hands the process over to the program inside the package."""

import os
import signal
import sys

from npusim._options import PROGRAM


def main() -> None:
    # Python ignores this signal and the program would inherit that, so `| head` would be an error.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    os.execv(PROGRAM, ["npusim", *sys.argv[1:]])


if __name__ == "__main__":
    main()
