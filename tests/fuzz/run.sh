#!/bin/bash
# Runs the fuzzers that `./dev fuzz` has built: run.sh [SECONDS [PARSER...]]
# Corpora and findings stay beside them, in build-fuzz/tests/fuzz. To replay one, run
# `fuzz_PARSER FILE` with the ASAN_OPTIONS below.
set -euo pipefail
# Clang links libFuzzer's libstdc++ before the shared sanitizer, which still sees every malloc.
export ASAN_OPTIONS=verify_asan_link_order=0
here=$(cd "$(dirname "$0")" && pwd)
seconds=${1:-30}
parsers=("${@:2}")
((${#parsers[@]})) || mapfile -t parsers < <(ls "$here/seeds")

cd "$here/../../build-fuzz/tests/fuzz"
for parser in "${parsers[@]}"; do
  mkdir -p "corpus/$parser"
  if ! "./fuzz_$parser" "corpus/$parser" "$here/seeds/$parser" -max_total_time="$seconds" \
    -timeout=10 -dict="$here/words.dict" -artifact_prefix="$PWD/$parser-" >"$parser.log" 2>&1; then
    tail -n 40 "$parser.log"
    exit 1
  fi
  echo "$parser: $(tail -n 1 "$parser.log"), no finding"
done
