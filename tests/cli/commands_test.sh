#!/bin/bash
# The command line from end to end. Usage: commands_test.sh FRIT
set -u
frit=$(realpath "$1")
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
cd "$folder" || exit
export FRIT_CACHE=off
failures=0

fail() {
  echo "line ${BASH_LINENO[-2]}: $*"
  failures=$((failures + 1))
}

# prints PATTERN ARGUMENT...: frit succeeds in silence but for output that matches.
prints() {
  local output
  output=$("$frit" "${@:2}" 2>errors) || fail "exit $?"
  [[ $output =~ $1 && ! -s errors ]] || fail "printed: $output$(cat errors)"
}

# refuses STATUS PATTERN ARGUMENT...: there is one diagnostic, whose first line matches, and no file
# has come or changed.
refuses() {
  local before errors status
  before=$(cksum ./*)
  errors=$("$frit" "${@:3}" 2>&1 >/dev/null)
  status=$?
  [[ $status == "$1" ]] || fail "exit $status"
  [[ ${errors%%$'\n'*} =~ $2 && $(grep -c 'error:' <<<"$errors") == 1 ]] || fail "said: $errors"
  [[ $(cksum ./*) == "$before" ]] || fail "changed the files"
}

cat >scale.mlir <<'END'
func.func @main(%w: tensor<2xf32> loc("params['w']"), %x: tensor<2xf32> loc("x"))
    -> (tensor<2xf32>, tensor<2xi32>) {
  %0 = stablehlo.multiply %w, %x : tensor<2xf32>
  %1 = stablehlo.convert %0 : (tensor<2xf32>) -> tensor<2xi32>
  return %0, %1 : tensor<2xf32>, tensor<2xi32>
}
func.func @negate(%x: tensor<?xi32>) -> tensor<?xi32> {
  %0 = stablehlo.negate %x : tensor<?xi32>
  return %0 : tensor<?xi32>
}
END
cat >checks.mlir <<'END'
func.func @main() {
  %0 = stablehlo.iota dim = 0 : tensor<2xi32>
  check.expect_eq_const %0, dense<[0, 1]> : tensor<2xi32>
  return
}
END
sed 's/%w, %x :/%w %x :/' scale.mlir >malformed.mlir
sed 's/stablehlo.multiply %w, %x : tensor<2xf32>/"my.op"(%w) : (tensor<2xf32>) -> tensor<2xf32>/' \
  scale.mlir >unsupported.mlir
sed 's/0, 1/0, 2/' checks.mlir >failing.mlir
# w = [2, 4]
printf '\x40\0\0\0\0\0\0\0%-64s\0\0\0\x40\0\0\x80\x40' \
  '{"w":{"dtype":"F32","shape":[2],"data_offsets":[0,8]}}' >w.safetensors
inputs=('--input=2xf32=2 4' --input=2xf32=1.25)
answer=$'^2xf32=2.5 5\n2xi32=2 5$'

prints '^frit [0-9]+\.[0-9]+\.[0-9]+$' --version
prints '--expected_output=TENSOR' run --help

# Running.
prints "$answer" run scale.mlir "${inputs[@]}"
prints "$answer" run "${inputs[@]}" --device=vm -O0 --threads=3 - <scale.mlir
prints "$answer" run scale.mlir --parameters=w.safetensors --input=2xf32=1.25
prints '^3xi32=-1 2 -3$' run scale.mlir --function=negate --input=3xi32=1,-2,3
prints '^2xi32=2 5$' run scale.mlir "${inputs[@]}" --output=@a.npy
prints '^$' run scale.mlir "${inputs[@]}" --output=@/dev/null --output=@b.bin
prints '^2xi32=-2 -5$' run scale.mlir --function=negate --input=2xi32=@b.bin
prints '^2xf32=2.5 5' run scale.mlir --input=@a.npy --input=2xf32=1 --expected_output=@a.npy
prints . run scale.mlir "${inputs[@]}" --expected_output=2xf32=2.6,5 --atol=0.2
prints . run scale.mlir "${inputs[@]}" --expected_output=2xf32=2.6,5 --rtol=0.05
# As many bytes as the raw numbers would take.
printf '1.5,2.5\n' >x.csv
prints '^2xf32=3 5' run scale.mlir --input=2xf32=@x.csv --input=2xf32=2
printf '\xef\xbb\xbf1.5\r\n2.5' >X.TXT
prints '^2xf32=3 5' run scale.mlir --input=2xf32=@X.TXT --input=2xf32=2
printf '\xff\xfe1\0\t\0002\0' >x.tsv
refuses 1 'it is UTF-16' run scale.mlir --input=2xf32=@x.tsv --input=2xf32=2

# Modules.
prints '^$' compile scale.mlir -o m.frit
prints "$answer" run m.frit "${inputs[@]}"
prints "$answer" run - "${inputs[@]}" < <(cat m.frit)
prints "$answer" run m.frit --parameters=w.safetensors --input=2xf32=1.25
prints '^0xi32=$' run m.frit --function=negate --input=0xi32
prints '^$' compile m.frit --parameters=w.safetensors --target=vm --strip -o vm.frit
prints "$answer" run vm.frit --input=2xf32=1.25
prints '^$' compile scale.mlir -o again.frit
cmp -s m.frit again.frit || fail "two compilations differ"
if "$frit" compile scale.mlir --cpu=x86-64-v4,x86-64-v3,vm -o many.frit 2>/dev/null; then
  prints "$answer" run many.frit "${inputs[@]}"
  prints '"processor":"vm"' bench many.frit "${inputs[@]}" --device=vm --json --seconds=0
  prints 'for x86-64-v4, with [^ ]*avx512f.*for x86-64-v3.*for vm' inspect many.frit
  refuses 1 "unknown processor 'z80'" compile scale.mlir --cpu=z80 -o m.frit
fi

prints 'input 0: 3xi32' inspect m.frit --function=negate --size=0.0=3
prints '^$' compile scale.mlir --function=negate --size=0.0=3 -o fixed.frit
prints '^$' compile fixed.frit --target=vm -o rebuilt.frit
prints '^3xi32=-1 -1 -1$' run rebuilt.frit --input=3xi32=1 -O0
refuses 1 'must be 3xi32' run rebuilt.frit --input=4xi32
prints '^4xi32' run rebuilt.frit --size=0.0=4 --input=4xi32
prints "$answer" run rebuilt.frit --function=main "${inputs[@]}" -O0
prints '^$' compile scale.mlir --parameters=w.safetensors -o bound.frit
prints '^1xi32=-1$' run bound.frit --function=negate --input=1xi32=1 -O0
prints 'for vulkan' inspect m.frit --target=vulkan
sed 's/stablehlo.negate %x : \(.*\)/stablehlo.custom_call @mine(%x) : (\1) -> \1/; s/?/2/g' \
  scale.mlir >custom.mlir
prints '^$' compile custom.mlir --host-calls=other,mine -o custom.frit
refuses 1 'needs a handler for the custom call @mine' run custom.frit "${inputs[@]}"

# Generated C, from a module.
prints '^$' compile m.frit --function=main --parameters=w.safetensors --target=c -o model.c
grep -q '#include "model.h"' model.c && grep -q model_main model.h || fail "wrong C files"
prints '^$' compile bound.frit --function=main -o implied.c
grep -q implied_main implied.h || fail "no header"

# The other commands.
prints '^cpu .*'$'\n''vulkan.*'$'\n''cuda' devices
prints "weight 0: 2xf32  params\\['w'\\]  from 'w'.*@negate.*workload" inspect vm.frit
for stage in graph loop code; do prints mul inspect scale.mlir --stage=$stage; done
cat >update.mlir <<'END'
func.func @main(%s: tensor<99xf32> {tf.aliasing_output = 0 : i32}, %x: tensor<1xf32>, %i: tensor<i32>)
    -> tensor<99xf32> {
  %0 = stablehlo.dynamic_update_slice %s, %x, %i
      : (tensor<99xf32>, tensor<1xf32>, tensor<i32>) -> tensor<99xf32>
  return %0 : tensor<99xf32>
}
END
prints 'result 0 can update input 0 in place' inspect update.mlir
prints dispatch inspect scale.mlir --stage=plan
prints '"median_ms":[0-9].*"compile_ms":[0-9].*"load_ms":[0-9]' \
  bench scale.mlir "${inputs[@]}" --json --seconds=0
prints 'GFLOP/s' bench m.frit "${inputs[@]}" --profile --seconds=0.01
prints '^2 passed, 0 failed$' check checks.mlir checks.mlir
[[ $("$frit" check checks.mlir failing.mlir absent 2>/dev/null) == '1 passed, 2 failed' ]] ||
  fail "wrong counts"

# The cache.
for cached in false true; do
  FRIT_CACHE='' XDG_CACHE_HOME=$folder/.home prints "\"cached\":$cached" \
    bench scale.mlir "${inputs[@]}" --json --seconds=0
done
[[ $(stat -c %a .home/frit) == 700 ]] || fail "the cache is not private"

# Failures.
sed 's/ loc([^)]*)//g' scale.mlir >unnamed.mlir
[[ $("$frit" run unnamed.mlir --parameters=w.safetensors 2>&1) == *debug_info=True* ]] ||
  fail "no advice on names"
for output in m.frit new.frit; do
  refuses 1 '^malformed.mlir:3:[0-9]+: error: ' compile malformed.mlir -o $output
  refuses 1 '^unsupported.mlir:3:[0-9]+: error: .*my\.op' compile unsupported.mlir -o $output
  refuses 1 '^absent.mlir: error: .*No such file' compile absent.mlir -o $output
done
for output in --output=@a.npy --output=@new.npy; do
  refuses 1 'input 1 \(x\) of @main must be 2xf32, but is 3xf32' \
    run m.frit --input=2xf32 --input=3xf32 $output
  refuses 1 '^absent/b.npy: error: cannot write' \
    run m.frit --input=2xf32 --input=2xf32 $output --output=@absent/b.npy
  refuses 1 'result 0 of @main is not as expected.*element \[0\] is 0, but 1' \
    run m.frit --input=2xf32 --input=2xf32 $output --expected_output=2xf32=1
done
(
  ulimit -f 0
  refuses 1 '^m.frit: error: cannot write' compile scale.mlir --target=vm -o m.frit
  exit $failures
) || failures=$?
cat >names.mlir <<'END'
func.func @"a\1B[2J\FF\C3\A9"(%x: tensor<2xf32>) -> tensor<2xf32> { return %x : tensor<2xf32> }
END
refuses 1 '@a\\x1b\[2J\\xffé takes 1 input' run names.mlir
prints 'a\\x1b\[2J\\xffé' inspect names.mlir --stage=loop
head -c 100 m.frit >short.frit
refuses 1 '^short.frit: error: the module is truncated' run short.frit
refuses 1 'stripped' inspect vm.frit --stage=graph
refuses 1 'takes 2 inputs, but was given 0' run m.frit
refuses 1 '^absent.npy: error: ' run m.frit --input=@absent.npy --input=2xf32
refuses 1 'no function @other' run scale.mlir --function=other
refuses 1 'no function @other' run m.frit --function=other
refuses 1 'has 2 results' run m.frit "${inputs[@]}" --output=@1 --output=@2 --output=@3
refuses 1 'not a safetensors file' run scale.mlir --parameters=m.frit
refuses 1 '^failing.mlir:3:3: error: check.expect_eq_const' check failing.mlir
refuses 1 'no check ran' check /dev/null
refuses 1 '^absent/t.json: error: cannot write' \
  bench m.frit "${inputs[@]}" --seconds=0 --output=@a.npy --trace=absent/t.json
refuses 1 '^unsupported.mlir:3' compile unsupported.mlir --target=c -o model.c
refuses 1 'at most 2|<= ?2' run scale.mlir --function=negate '--size=0.0<=2' --input=3xi32
refuses 2 "not 'tpu'" run scale.mlir --device=tpu
refuses 2 "not 'c'" compile scale.mlir --device=c -o model.c
refuses 2 'only a GPU has a number' run scale.mlir --device=cpu:1
refuses 2 'takes a whole number' run scale.mlir --device=vulkan:first
refuses 2 'C is written by' run scale.mlir --target=c
refuses 2 'C is written by' compile scale.mlir --target=c -o m.frit
refuses 2 'C is written by' compile scale.mlir --target=vm -o model.c
refuses 2 'takes no program' devices scale.mlir
refuses 2 'a command is needed'
refuses 2 "'walk' is not a command" walk
refuses 2 'needs a program' run
refuses 2 'needs -o MODULE' compile scale.mlir
refuses 2 'has no --colour' run scale.mlir --colour
refuses 2 'has no --json' run scale.mlir --json
refuses 2 '--input needs a value' run scale.mlir --input
refuses 2 '--threads takes a whole number' run scale.mlir --threads=0

exit $((failures > 0))
