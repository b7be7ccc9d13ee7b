#!/bin/bash
# nvrtc_test.sh FRIT: the command line with the real NVRTC, which needs no GPU.
set -eu
frit=$1
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
export FRIT_CACHE=off

fail() { echo "$*" >&2 && exit 1; }
# says WORDS ARGUMENT...: the command prints them, whether or not it fails.
says() {
  "$frit" "${@:2}" >said 2>&1 || true
  grep -qE -- "$1" said || fail "frit ${*:2} does not say '$1' but: $(head -c 600 said)"
}
has() { grep -qaE -- "$1" "$2" || fail "$2 has no $1"; }
lacks() { ! grep -qaE -- "$1" "$2" || fail "$2 has $1"; }

cat >rounded.mlir <<'END'
!t = tensor<1048576xf32>
func.func @main(%a: !t, %b: !t) -> (!t, !t) {
  %product = stablehlo.multiply %a, %b : !t
  %sum = stablehlo.add %product, %a : !t
  %root = stablehlo.sqrt %sum : !t
  %quotient = stablehlo.divide %root, %b : !t
  return %product, %quotient : !t, !t
}
END
if ! "$frit" compile rounded.mlir --target=cuda -o rounded.frit 2>said; then
  grep 'needs NVRTC' said && exit 77
  fail "$(cat said)"
fi
has '\.target sm_80' rounded.frit
has $'\x7f''ELF' rounded.frit
for instruction in mul.rn add.rn sqrt.rn div.rn 'ld.global(.nc)?.v4' st.global.v4; do
  has "$instruction\.[fub]32" rounded.frit
done
lacks 'fma\.|\.ftz|\.approx|\.local' rounded.frit
"$frit" compile rounded.mlir --target=cuda -o again.frit
cmp rounded.frit again.frit

for types in 'bf16 f32 f32.bf16.bf16' 'f16 f32 f32.f16.f16' 'i8 i32 s32.s8.s8'; do
  read -r from to instruction <<<"$types"
  cat >product.mlir <<END
!a = tensor<256x256x$from>
!c = tensor<256x256x$to>
func.func @main(%a: !a, %b: !a) -> !c {
  %c = stablehlo.dot_general %a, %b, contracting_dims = [1] x [0] : (!a, !a) -> !c
  return %c : !c
}
END
  "$frit" compile product.mlir --arch=sm_75,sm_90 -o product.frit
  has '\.target sm_75' product.frit
  has "mma\.sync.*$instruction" product.frit
done
says '^// kernel 0, .* [1-9][0-9]+ registers, 0 bytes spilled, 0 bytes of local memory' \
  inspect product.mlir --target=cuda --stage=code
has 'void k0\(' said

says 'NVRTC [0-9.]+ cannot compile for sm_990; .* sm_80' compile rounded.mlir --arch=sm_990 -o x.frit
FRIT_NVRTC=$work/absent.so says 'cannot open FRIT_NVRTC' compile rounded.mlir --target=cuda -o x.frit
FRIT_NVRTC=libm.so.6 says 'libm.so.6 is not NVRTC' compile rounded.mlir --target=cuda -o x.frit
