#!/bin/bash
# Makes build/venv hold what the Python tests and linters need.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
venv=$here/../../build/venv

if ! cmp -s "$here/requirements.txt" "$venv/requirements.txt"; then
  # Debian's interpreter, whose headers ./dev installs.
  /usr/bin/python3 -m venv "$venv"
  "$venv/bin/pip" install --quiet --no-compile --requirement "$here/requirements.txt"
  cp "$here/requirements.txt" "$venv"
fi
