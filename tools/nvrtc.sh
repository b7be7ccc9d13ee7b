#!/usr/bin/env bash
# Checks, with no GPU, that NVRTC compiles every case of the suites and every program of the race,
# and that the race's contractions spill no registers. The suites also run, on the mock of CUDA.
#
#   tools/nvrtc.sh [FLAG...]   after `make test`; flags such as --every 20 go to the suites' runner
#
# $ARCH is sm_90 unless set. $PROGRAMS may name a file of what `bench/run.py race/ --export` printed.
set -euo pipefail
cd "$(dirname "$0")/.."
export FRIT=build/frit FRIT_CACHE=off PYTHONDONTWRITEBYTECODE=1
python=${PYTHON:-build/venv/bin/python} arch=${ARCH:-sm_90} status=0
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

programs=${PROGRAMS:-$work/programs}
[[ -f $programs ]] || "$python" bench/run.py race/ --export "$work" >"$programs"
while read -r model weights _; do
  inspect=("$FRIT" inspect "$model" --arch="$arch")
  [[ $weights != --parameters=* ]] || inspect+=("$weights")
  { "${inspect[@]}" && "${inspect[@]}" --stage=code; } | awk -v model="$model" '
    $2 == "workload" && /contract|attention/ { contracts["dispatch_" $1 ":"] = 1 }
    $1 == "//" && $2 == "kernel" {
      kernels++
      contractions += $4 in contracts
      if ($12) { print (($4 in contracts) ? "FAILED" : "noted"), $0; spills += $4 in contracts }
    }
    END { printf "%s: %d kernels, %d of them contractions\n", model, kernels, contractions; exit spills > 0 }
  ' || status=1
done <"$programs"

nvrtc=$(sed -n 's/^FRIT_NVRTC:FILEPATH=//p' build/CMakeCache.txt)
LD_LIBRARY_PATH=build/mock FRIT_MOCK_NVRTC=$nvrtc FRIT_MOCK_ARCHITECTURE=${arch#sm_} \
  "$python" ../shared/suites/run.py --device cuda --known tests/known_failures.txt "$@"
exit "$status"
