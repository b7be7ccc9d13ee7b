#!/bin/bash
# Times a static program as generated C beside Frit's own code, on one thread.
#   bench/generated_c.sh PROGRAM [FLAG of `frit compile`]...
# $FRIT is the command, and $COMPILERS lists C compilers and their options, with commas between.
set -euo pipefail
frit=${FRIT:-build/frit}
folder=$(mktemp -d)
trap 'rm -r "$folder"' EXIT
"$frit" compile "$@" --target=c -o "$folder/model.c"
cat >"$folder/main.c" <<END
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include "model.h"
static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * 1e3 + time.tv_nsec * 1e-6;
}
static int by_value(const void *a, const void *b) { return (*(double *)a > *(double *)b) * 2 - 1; }
static void *zeros(size_t bytes) { return memset(aligned_alloc(64, bytes / 64 * 64 + 64), 0, bytes); }
int main(void) {
  void *b[] = {$(sed -n 's/^#define \(.*_COUNT\) .*/zeros(8 * \1),/p' "$folder/model.h")
               zeros(MODEL_MAIN_WORKSPACE_BYTES)};
  static double times[100000];
  int count = 0;
  for (double end = now() + 500, start; count < 100000 && (start = now()) < end; count++) {
    if (model_main($(seq -s, -f 'b[%g]' 0 "$(grep -c '^#define .*_COUNT ' "$folder/model.h")"))) return 1;
    times[count] = now() - start;
  }
  qsort(times, count, sizeof *times, by_value);
  printf("%.4f ms", times[count / 2]);
}
END
mapfile -t inputs < <(sed -n 's|^/\* in_.* is \(.*\) \*/|--input=\1|p' "$folder/model.h")
"$frit" bench "$@" "${inputs[@]}" --threads=1 --seconds=0.5 --json |
  python3 -c 'import json, sys; print("%.4f ms  frit" % json.load(sys.stdin)["median_ms"])'
IFS=, read -ra compilers <<<"${COMPILERS:-gcc -O2 -march=native,clang-19 -O2 -march=native}"
TIMEFORMAT=%1U
for compiler in "${compilers[@]}"; do
  # shellcheck disable=SC2086  # a compiler and its options
  seconds=$({ time $compiler "$folder/model.c" "$folder/main.c" -lm -o "$folder/a"; } 2>&1)
  echo "$("$folder/a")  $compiler (compiles in $seconds s)"
done
