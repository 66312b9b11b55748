#!/bin/bash
# Adds the extension to the build in build/, installs the package into build/venv, and tests it and
# the docs from outside the checkout. Arguments go to pytest.
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
build=$root/build
python=$build/venv/bin/python

"$root/tests/python/venv.sh"
cmake -S "$root" -B "$build" -DNPUSIM_PYTHON=ON -DPython_EXECUTABLE=/usr/bin/python3 >/dev/null
cmake --build "$build" --target npusim_python
packages=$("$python" -c 'import sysconfig; print(sysconfig.get_path("platlib"))')
rm -rf "${packages:?}/npusim"
cmake --install "$build" --component python --prefix "$packages" >/dev/null
# Without libbacktrace there is no npusim-cc, and the tests expect a message instead.
if grep -q '^BACKTRACE_.*-NOTFOUND$' "$build/CMakeCache.txt"; then export NPUSIM_TEST_WITHOUT_CC=1; fi

outside=$(mktemp -d)
trap 'rm -rf "$outside"' EXIT
cd "$outside"
# The PyTorch tests skip themselves if this cannot be imported.
[[ -z ${NPUSIM_TEST_TORCH:-} ]] || "$python" -c 'import torch.distributed.tensor'
"$python" -m pytest --quiet "$root/tests/python" "$root/tests/docs" "$@"
