#!/usr/bin/env bash
# Cross-compilation through the command line: commands_test.sh FRIT FRIT_EMULATED
set -euo pipefail
frit=$1 emulated=$2
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
export FRIT_CACHE=off

# expect STATUS PATTERN COMMAND...
expect() {
  local status=0 output
  output=$("${@:3}" 2>&1) || status=$?
  [[ $status == "$1" && $output =~ $2 ]] && return
  printf '%s\nwanted status %s and /%s/, but got status %s and:\n%s\n' "${*:3}" "$1" "$2" "$status" "$output"
  exit 1
}

# product A B SUM: a product with ragged edges, checked against one of operands that are wide already.
product() {
  local a="tensor<37x70x$1>" b="tensor<70x43x$2>" c="tensor<37x43x$3>"
  local wide_a="tensor<37x70x$3>" wide_b="tensor<70x43x$3>" bits='tensor<3010xui32>'
  local shift=24
  [[ $1 == bf16 ]] && shift=27  # few enough digits for the sums to be exact
  cat <<MLIR
func.func @product(%a: $a, %b: $b) -> $c {
  %x = stablehlo.convert %a : ($a) -> $wide_a
  %y = stablehlo.convert %b : ($b) -> $wide_b
  %c = stablehlo.dot_general %x, %y, contracting_dims = [1] x [0] : ($wide_a, $wide_b) -> $c
  return %c : $c
}
func.func @main() {
  %count = stablehlo.iota dim = 0 : $bits
  %odd = stablehlo.constant dense<2654435761> : $bits
  %shift = stablehlo.constant dense<$shift> : $bits
  %hash = stablehlo.multiply %count, %odd : $bits
  %top = stablehlo.shift_right_logical %hash, %shift : $bits
  %first = stablehlo.slice %top [0:2590] : ($bits) -> tensor<2590xui32>
  %left = stablehlo.reshape %first : (tensor<2590xui32>) -> tensor<37x70xui32>
  %right = stablehlo.reshape %top : ($bits) -> tensor<70x43xui32>
  %a = stablehlo.convert %left : (tensor<37x70xui32>) -> $a
  %b = stablehlo.convert %right : (tensor<70x43xui32>) -> $b
  %narrow:2 = stablehlo.optimization_barrier %a, %b : $a, $b
  %actual = call @product(%narrow#0, %narrow#1) : ($a, $b) -> $c
  %x = stablehlo.convert %narrow#0 : ($a) -> $wide_a
  %y = stablehlo.convert %narrow#1 : ($b) -> $wide_b
  %wide:2 = stablehlo.optimization_barrier %x, %y : $wide_a, $wide_b
  %expected = stablehlo.dot_general %wide#0, %wide#1, contracting_dims = [1] x [0] : ($wide_a, $wide_b) -> $c
  check.expect_eq %actual, %expected : $c
  return
}
MLIR
}

while read -r cpu a b sum instruction; do
  product "$a" "$b" "$sum" >product.mlir
  expect 0 "[[:space:]]$instruction" "$frit" inspect product.mlir --function=product --cpu="$cpu" --stage=code
  expect 0 '1 passed, 0 failed' env FRIT_EMULATED="$cpu" "$emulated" check product.mlir
done <<'CASES'
armv8-a i8 i8 i32 mla
cortex-a72 i16 i16 i32 mla
cortex-a76 i8 i8 i32 sdot
neoverse-n1 ui8 i8 i32 mla
apple-m1 bf16 bf16 f32 fmla
neoverse-v1 ui8 i8 i32 usdot
neoverse-v2 i8 ui8 i32 usdot
neoverse-v2 i8 i8 i32 sdot
neoverse-v2 bf16 bf16 f32 bfdot
rv64gc i8 i8 i32 mul
rv64gcv i8 i8 i32 vm(acc|add)
CASES

cat >double.mlir <<'MLIR'
func.func @main(%x: tensor<3xf32>) -> tensor<3xf32> {
  %y = stablehlo.add %x, %x : tensor<3xf32>
  return %y : tensor<3xf32>
}
MLIR
run=(run double.mlir '--input=3xf32=1,2,3')

# A missing feature is named.
expect 1 dotprod env FRIT_EMULATED=cortex-a76 FRIT_EMULATED_ON=armv8-a "$emulated" "${run[@]}"
expect 1 i8mm env FRIT_EMULATED=neoverse-v2 FRIT_EMULATED_ON=neoverse-n1 "$emulated" "${run[@]}"
expect 1 'feature v,' env FRIT_EMULATED=rv64gcv FRIT_EMULATED_ON=rv64gc "$emulated" "${run[@]}"
expect 1 'architecture riscv64' env FRIT_EMULATED=rv64gc FRIT_EMULATED_ON=armv8-a "$emulated" "${run[@]}"
expect 0 '3xf32=2 4 6' env FRIT_EMULATED=armv8-a FRIT_EMULATED_ON=neoverse-v2 "$emulated" "${run[@]}"

# A triple alone means its least processor, and with names it checks them.
compile=("$frit" compile double.mlir -o double.frit)
for pair in aarch64-linux-gnu:armv8-a riscv64-unknown-linux-musl:rv64gc x86_64-linux-gnu:x86-64-v3; do
  "${compile[@]}" --triple="${pair%:*}"
  expect 0 "for ${pair#*:}" "$frit" inspect double.frit
done
expect 1 "'rv64gc' is riscv64" "${compile[@]}" --triple=aarch64-linux-gnu --cpu=armv8-a,rv64gc
for triple in arm64-apple-darwin aarch64_be-linux-gnu aarch64-linux-gnu_ilp32 mips64-linux-gnu; do
  expect 1 "unsupported triple '$triple'" "${compile[@]}" --triple="$triple"
done

# One module may serve several architectures.
"${compile[@]}" --cpu=neoverse-n1,rv64gc,x86-64-v3,vm
expect 0 '3xf32=2 4 6' "$frit" run double.frit --input=3xf32=1,2,3
expect 0 '3xf32=2 4 6' env FRIT_EMULATED=neoverse-n1 "$emulated" run double.frit --input=3xf32=1,2,3
