#!/bin/bash
# Installs the wheel of dist/ in a clean Debian 12 root, which cannot see the checkout, and uses it
# with only Python, then with g++, then with CMake. Then does the same here, from the last commit's
# git URL. `install.sh wheel` and `install.sh git` do one half.
set -euo pipefail
checkout=$(cd "$(dirname "$0")/../.." && pwd)

# The checks run in a copy of examples/ascendc, with the installed commands on the PATH.

check_package() {
  npusim run llama3_8b_decode --case '*/clone*' --jobs 2
  npusim run 'float16[64,96].t()' --rtl --json | grep '"verified":true' >/dev/null
  python - <<'PYTHON'
import npusim, numpy

x = numpy.arange(6000, dtype="float32").reshape(20, 30, 10).transpose(2, 0, 1)
assert numpy.array_equal(npusim.contiguous(x).array, x)
assert numpy.array_equal(npusim.contiguous(x, rtl=True).array, x)
rows = npusim.run("gpt2_decode", case="*/cat*", jobs=2)
assert rows and all(row["verified"] for row in rows)
PYTHON
}

check_missing_compiler() {
  if npusim-cc add.asc -o add 2>message; then return 1; fi
  grep 'cannot run g++' message
}

check_compiler() {
  npusim-cc add.asc -o add
  ./add
  npusim exec --check -- ./add 2>&1 | tee report
  grep -q 'add\.asc:[0-9]' report
  npusim exec --rtl -- ./add
  npusim-cc copy_view.c -o copy_view
  ./copy_view
  npusim-cc --operator scale scale/call_scale.cpp -o call_scale
  npusim exec --check -- ./call_scale
  npusim-cc --operator scale -o my_npusim
  ./my_npusim run 'float16[64,96].t()'
}

check_cmake() {
  local home
  home=$(npusim-cc --print-home)
  cmake -S . -B language -DCMAKE_PREFIX_PATH="$home"
  cmake --build language --target add
  language/add

  mkdir library compiler
  cp add.asc library/add.cpp
  cat >library/CMakeLists.txt <<'CMAKE'
cmake_minimum_required(VERSION 3.16)
project(library CXX)
include(${ASCEND_CANN_PACKAGE_PATH}/tools/tikcpp/ascendc_kernel_cmake/ascendc.cmake)
ascendc_library(kernels STATIC add.cpp)
file(WRITE ${CMAKE_BINARY_DIR}/empty.cpp "")
add_executable(add ${CMAKE_BINARY_DIR}/empty.cpp)
target_link_libraries(add PRIVATE kernels)
CMAKE
  cmake -S library -B library/build -DASCEND_CANN_PACKAGE_PATH="$home"
  cmake --build library/build
  library/build/add

  cp add.asc compiler/add.cpp
  cat >compiler/CMakeLists.txt <<'CMAKE'
cmake_minimum_required(VERSION 3.16)
project(compiler CXX)
add_executable(add add.cpp)
CMAKE
  CXX=npusim-cc cmake -S compiler -B compiler/build
  cmake --build compiler/build
  compiler/build/add
}

# step TITLE COMMAND...: shows the command's output only if it fails.
step() {
  local start=${EPOCHREALTIME/[.,]/} status tenths
  # In a condition, a function would run on after a failure.
  set +e
  (set -e; "${@:2}") &>"$outside/log"
  status=$?
  set -e
  if ((status)); then
    cat "$outside/log"
    echo "FAILED: $1"
    exit 1
  fi
  tenths=$(((${EPOCHREALTIME/[.,]/} - start) / 100000))
  printf '%4d.%d s  %s\n' $((tenths / 10)) $((tenths % 10)) "$1"
}

# The root's /proc lives in a namespace of its own, so no mount outlasts the command.
in_root() {
  "${as_root[@]}" unshare --pid --fork --kill-child --mount-proc --root="$root" --wd=/examples \
    /usr/bin/env -i PATH=/venv/bin:/usr/sbin:/usr/bin DEBIAN_FRONTEND=noninteractive \
    bash -euxo pipefail -c "$(declare -f $(compgen -A function check_)); $*"
}

make_root() {
  "${as_root[@]}" /usr/sbin/debootstrap --variant=minbase --include=python3,python3-venv bookworm "$root"
  "${as_root[@]}" cp -r "$checkout/examples/ascendc" "$root/examples"
  "${as_root[@]}" cp -r "$outside/wheels" "$root/wheels"
  in_root python3 -m venv /venv
}

# auditwheel lists the package of each library that it bundled.
licences_are_complete() {
  local package packages
  /usr/bin/python3 -m zipfile --extract "$outside"/wheels/npusim-*.whl unpacked
  packages=$(grep -oP 'pkg:deb/debian/\K[^@]+' unpacked/*.dist-info/sboms/auditwheel.cdx.json)
  for package in $(sort -u <<<"${packages//%2B/+}"); do
    ls unpacked/*.dist-info/licenses/"$(dpkg-query -W -f '${source:Package}' "$package")"/copyright
  done
}

from_wheel() {
  local install='apt-get install -y --no-install-recommends'
  /usr/bin/python3 -m venv downloader
  step "download NumPy" downloader/bin/pip download --dest wheels "$checkout"/dist/npusim-*.whl
  step "each bundled library has its licence" licences_are_complete
  step "make a root with only Python" make_root
  step "install NumPy" in_root pip install --no-index '/wheels/numpy-*.whl'
  step "install the wheel" in_root pip install --no-index '/wheels/npusim-*.whl'
  step "the command and the package" in_root check_package
  step "npusim-cc asks for g++" in_root check_missing_compiler
  step "add g++" in_root "apt-get update; $install g++"
  step "npusim-cc" in_root check_compiler
  # Last, since CMake brings ICU, which would hide that the wheel lacks it.
  step "add CMake" in_root "$install cmake make"
  step "CMake projects" in_root check_cmake
}

from_git() {
  # With the compiler, flags and relative paths of ./dev, ccache already has most of the objects.
  export CXX=${CXX:-c++} TMPDIR=$outside CCACHE_BASEDIR=$outside
  export SKBUILD_BUILD_DIR=build CMAKE_ARGS=-DNPUSIM_WERROR=ON
  if command -v ccache >/dev/null; then export CMAKE_CXX_COMPILER_LAUNCHER=ccache; fi
  /usr/bin/python3 -m venv venv
  step "install from git" venv/bin/pip install "git+file://$checkout"
  cp -r "$checkout/examples/ascendc" examples
  cd examples
  PATH=$outside/venv/bin:$PATH
  step "the command and the package" check_package
  step "npusim-cc" check_compiler
  step "CMake projects" check_cmake
}

if [[ $# -gt 1 || ! ${1:-git} =~ ^(wheel|git)$ ]]; then
  echo "usage: $0 [wheel|git]" >&2
  exit 2
fi
as_root=()
((EUID == 0)) || as_root=(sudo)
outside=$(mktemp -d)
root=$outside/root
trap '"${as_root[@]}" rm -rf --one-file-system "$outside"' EXIT
cd "$outside"
[[ ${1:-} == git ]] || from_wheel
[[ ${1:-} == wheel ]] || from_git
