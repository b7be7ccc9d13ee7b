#!/bin/sh
# A module of each released format still runs, as it is and rebuilt. These files never change.
# Usage: modules_test.sh FRIT
set -eu
frit=$1
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
export FRIT_CACHE=off

check() {
  "$frit" run "$@" --input='2x3xf32=1 0 1 0 1 2' --expected_output='2x2xf32=12 8 26 16'
  "$frit" run "$@" --function=halve --input='3xi32=9 -9 4' --expected_output='3xi32=4 -4 2'
}

for module in "$(dirname "$0")"/format_*.frit; do
  check "$module"
  check "$module" --device=vm
  "$frit" compile "$module" -o "$folder/rebuilt.frit"
  check "$folder/rebuilt.frit"
done
