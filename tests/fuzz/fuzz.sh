#!/usr/bin/env bash
# Fuzzes Frit's parsers under ASan and UBSan, one after another, and stops at the first finding.
#
#   tests/fuzz/fuzz.sh SECONDS [text|bytecode|export|module|npy|safetensors|literal]...
#
# It needs a usual build in build/ to make seeds with. Corpora and findings stay in
# build/fuzz. To repeat a finding: build/fuzz/fuzz_parsers --parser=NAME FILE
set -euo pipefail
cd "$(dirname "$0")/../.."
seconds=$1
shift
(($#)) || set -- text bytecode export module npy safetensors literal
work=build/fuzz
export FRIT_CACHE=off
tools/setup.sh fuzz

# Empty lists are NULL + 0, which C11 leaves undefined but no compiler treats so.
flags='-fsanitize=fuzzer-no-link,address,undefined -fno-sanitize=pointer-overflow'
flags+=' -fno-sanitize-recover=all -DFRIT_SANITIZE'
[[ -f $work/build.ninja ]] || cmake -S . -B $work -G Ninja --log-level=WARNING \
  -DCMAKE_C_COMPILER=clang-19 -DFRIT_LLVM=OFF -DFRIT_TESTS=OFF -DFRIT_FUZZ=ON \
  -DCMAKE_C_FLAGS_RELWITHDEBINFO='-O1 -gline-tables-only' -DCMAKE_C_FLAGS="$flags"
cmake --build $work --target fuzz_parsers >$work/build.log || { cat $work/build.log && exit 1; }

# Each function of the programs on standard input, as a file of its own.
split_functions() {
  awk -v to="$1" '/^ *func.func/ { close(file); file = to "/" ++n ".mlir" } n { print > file }'
}

literals=('2x2xi32=[[1 2][3 4]]' '3xf32=1.5,-inf,nan' '2xcomplex<f32>=(1,2) (3,4e-3)' 'i1=true'
  '2x3xbf16=0.5' '2xui64=18446744073709551615 0' '4xi4' '2xf8E4M3FN=448 0x1p-3' '0x3xf64' '2xi64=1,2')

seed() {
  local to=$work/seeds/$1 n=0
  mkdir -p "$to"
  case $1 in
    text)
      { cat tests/programs/*.mlir && build/random_programs -p -n 100 vm 2>&1 >/dev/null; } | split_functions "$to"
      cp tests/mlir/fixtures/*.mlir "$to"
      ;;
    bytecode) cp tests/mlir/fixtures/*.mlirbc "$to" ;;
    export) cp tests/mlir/fixtures/*.jax "$to" ;;
    module)
      build/random_programs -p -n 30 vm 2>&1 >/dev/null | split_functions "$to"
      for program in "$to"/*.mlir; do
        build/frit compile "$program" --target=vm --strip -o "${program%mlir}frit" && rm "$program"
      done
      build/frit compile examples/digits/digits.mlir --target=vm -o "$to/digits.frit" \
        --parameters=examples/digits/digits.safetensors
      ;;
    npy)
      for literal in "${literals[@]}"; do
        type="tensor<${literal%%=*}>"
        echo "func.func @main(%a: $type) -> $type { return %a : $type }" |
          build/frit run - --device=vm --input="$literal" --output="@$to/$((n++)).npy"
      done
      ;;
    safetensors)
      cp examples/digits/digits.safetensors "$to"
      printf '\x60\0\0\0\0\0\0\0%-96s01234567' \
        '{"__metadata__":{"a":"b"},"w":{"dtype":"BF16","shape":[2,2],"data_offsets":[0,8]}}' >"$to/small"
      ;;
    literal) for literal in "${literals[@]}"; do printf %s "$literal" >"$to/$((n++))"; done ;;
  esac
}

# The words in the readers' and importers' strings, for the mutator to try.
grep -ohE '"[#!]?[A-Za-z_][A-Za-z0-9_.]{2,40}"' src/{mlir,import}/*.c src/cli/{npy,safetensors}.c |
  sort -u >$work/words

# An allocation that is too large fails, as it does without a sanitizer.
export ASAN_OPTIONS=allocator_may_return_null=1:max_allocation_size_mb=1024:quarantine_size_mb=32
for parser in "$@"; do
  [[ -d $work/seeds/$parser ]] || seed "$parser"
  mkdir -p "$work/corpus/$parser"
  if ! $work/fuzz_parsers --parser="$parser" -max_total_time="$seconds" -max_len=12000 -timeout=60 -len_control=0 \
    -entropic_scale_per_exec_time=1 \
    -rss_limit_mb=4096 -malloc_limit_mb=1000000000 -dict=$work/words -artifact_prefix="$work/$parser-" \
    "$work/corpus/$parser" "$work/seeds/$parser" 2>"$work/$parser.log"; then
    grep -vE '^(#[0-9]|INFO|\s+NEW_FUNC)' "$work/$parser.log" | cut -c1-200 | tail -n 80
    exit 1
  fi
  echo "$parser: $(grep -E '^#[0-9]+\s+DONE' "$work/$parser.log")"
done
