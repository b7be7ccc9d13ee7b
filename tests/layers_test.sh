#!/bin/sh
# Checks that each folder includes only its own headers, the public ones and those of lower layers.
set -eu
cd "$(dirname "$0")/.."

status=0
while read -r folder allowed; do
  test -d "$folder"
  if grep -rn '^ *# *include "' "$folder" | grep -vE "include \"(frit/|${folder#src/}/|$allowed)"; then
    status=1
  fi
done <<'END'
src/base     frit/
src/runtime  base/
src/mlir     base/
src/graph    base/
src/import   base/|mlir/|graph/
src/plan     base/|graph/
src/loop     base/
src/lower    base/|plan/|loop/|runtime/abi.h
src/emit     base/|loop/|runtime/(abi|format|machine|vm_code|vulkan_abi).h
src/compiler base/|runtime/|mlir/|graph/|import/|plan/|loop/|lower/|emit/
src/cli      frit/
src/pjrt     frit/
python       frit/
include      frit/
END
exit $status
