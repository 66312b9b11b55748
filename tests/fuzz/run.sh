#!/bin/bash
# Fuzzes each parser under ASan and UBSan: run.sh [SECONDS [TARGET...]]
# Corpora and findings stay in build/fuzz. To replay a finding: build/fuzz/TARGET FILE
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
build=$here/../../build/fuzz
seconds=${1:-30}
targets=("${@:2}")
[[ ${#targets[@]} -gt 0 ]] || mapfile -t targets < <(ls "$here/seeds")

cmake -S "$here" -B "$build" -G Ninja -DCMAKE_CXX_COMPILER="${FUZZ_CXX:-clang++-22}" >/dev/null
cmake --build "$build" --target "${targets[@]}"
cd "$build"
for target in "${targets[@]}"; do
  mkdir -p "corpus/$target"
  if ! "./$target" "corpus/$target" "$here/seeds/$target" -max_total_time="$seconds" -timeout=10 \
    -dict="$here/words.dict" -artifact_prefix="$PWD/$target-" >"$target.log" 2>&1; then
    tail -n 40 "$target.log"
    exit 1
  fi
  echo "$target: $(tail -n 1 "$target.log"), no finding"
done
