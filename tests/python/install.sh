#!/bin/bash
# Installs the last commit outside the checkout, from a wheel and from a git URL, and runs the main
# job with each.
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
outside=$(mktemp -d)
trap 'rm -rf "$outside"' EXIT
cd "$outside"
# With the flags and relative paths of ./dev, ccache already has most of the objects.
export TMPDIR=$outside CCACHE_BASEDIR=$outside SKBUILD_BUILD_DIR=build CMAKE_ARGS=-DNPUSIM_WERROR=ON
if command -v ccache >/dev/null; then export CMAKE_CXX_COMPILER_LAUNCHER=ccache; fi

# main_job VENV SOURCE
main_job() {
  "$1/bin/pip" install --quiet "$2"
  "$1/bin/npusim" run llama3_8b_decode --case '*/clone*'
  "$1/bin/python" - <<'PYTHON'
import npusim, numpy

x = numpy.arange(6000, dtype="float32").reshape(20, 30, 10).transpose(2, 0, 1)
assert numpy.array_equal(npusim.contiguous(x).array, x)
assert all(row["verified"] for row in npusim.run("gpt2_decode", case="*/cat*"))
PYTHON
  echo "installed and ran: $2"
}

/usr/bin/python3 -m venv from_wheel from_git
git clone --quiet "$root" source
from_wheel/bin/pip wheel --quiet --no-deps --wheel-dir wheels ./source
rm -rf source
main_job from_wheel wheels/npusim-*.whl
main_job from_git "git+file://$root"
