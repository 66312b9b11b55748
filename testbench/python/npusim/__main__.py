"""The commands `npusim` and `npusim-cc`, which hand the process over to the package's programs."""

import os
import signal
import sys
from pathlib import Path

from npusim._options import PROGRAM


def _become(program: Path) -> None:
    # Python ignores this signal and the program would inherit that, so `| head` would be an error.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    os.execv(program, [program.name, *sys.argv[1:]])


def main() -> None:
    _become(Path(PROGRAM))


def compiler() -> None:
    program = Path(PROGRAM).with_name("npusim-cc")
    if not program.exists():
        sys.exit("npusim-cc: left out of this package, since its build did not find libbacktrace")
    _become(program)


if __name__ == "__main__":
    main()
