#!/bin/bash
# Makes build/venv hold what the Python tests and linters need, and with NPUSIM_TEST_TORCH, PyTorch.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
venv=$here/../../build/venv

# The tests and the linters may start together.
exec 9<"$0"
flock 9

if ! cmp -s "$here/requirements.txt" "$venv/requirements.txt"; then
  # Debian's interpreter, whose headers ./dev installs.
  /usr/bin/python3 -m venv "$venv"
  "$venv/bin/pip" install --quiet --no-compile --requirement "$here/requirements.txt"
  cp "$here/requirements.txt" "$venv"
fi
if [[ ${NPUSIM_TEST_TORCH:-} ]]; then
  # The wheel brings gigabytes of CUDA libraries, which uv fetches and unpacks side by side.
  "$venv/bin/pip" install --quiet uv
  "$venv/bin/uv" pip install --quiet --python "$venv/bin/python" torch
fi
