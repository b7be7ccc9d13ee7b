#!/usr/bin/env bash
# install_test.sh BUILD: installs, and builds the first program of docs/c-api.md against the
# installed files in each documented way, and the examples that are written in C.
set -euo pipefail
root=$(dirname "$(realpath "$0")")/../..
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
DESTDIR=$work cmake --install "$1" --component frit --prefix /frit --strip >/dev/null
cd "$work"
lib=$(dirname "$(find "$PWD" -name libfrit_runtime.a)")
export FRIT_CACHE=off PKG_CONFIG_PATH=$lib/pkgconfig LD_LIBRARY_PATH=$lib

frit/bin/frit compile - -o model.frit <<'END'
func.func @main(%x: tensor<3xf32>) -> tensor<3xf32> {
  %y = stablehlo.add %x, %x : tensor<3xf32>
  return %y : tensor<3xf32>
}
END
awk 'taking && /^```$/ { exit } taking; /^```c$/ { taking = 1 }' "$root/docs/c-api.md" >main.c
cc main.c -o shared $(pkg-config --cflags --libs frit-runtime)
cc main.c -o static -static $(pkg-config --static --cflags --libs frit-runtime) 2>link.log ||
  { cat link.log; false; } # glibc warns of the drivers' dlopen
cc main.c -o whole $(pkg-config --cflags --libs frit-compiler)
cat >CMakeLists.txt <<'END'
cmake_minimum_required(VERSION 3.20)
project(user C)
find_package(frit 0.1 REQUIRED)
foreach(library runtime runtime_static compiler)
  add_executable(${library} main.c)
  target_link_libraries(${library} frit::${library})
endforeach()
END
cmake -B build -G Ninja -DCMAKE_PREFIX_PATH="$PWD/frit" >/dev/null
cmake --build build >/dev/null
for program in ./shared ./static ./whole build/{runtime,runtime_static,compiler}; do
  diff <($program) - <<<'3xf32, starting with 2'
done

for kind in VULKAN CUDA; do
  sed "s/create(NULL, &device/create(\&(frit_device_options_t){.kind = FRIT_DEVICE_$kind}, \&device/" main.c >gpu.c
  cc gpu.c -o gpu -static $(pkg-config --static --cflags --libs frit-runtime) 2>/dev/null
  grep -E 'linked with -static|has no driver' <(./gpu 2>&1)
done

# The stacks of the eight threads that this takes must leave room for LLVM, whatever the limit.
for size in {100..163}; do
  echo "func.func @f$size(%x: tensor<${size}xf32>) -> tensor<${size}xf32> {
    %y = stablehlo.sine %x : tensor<${size}xf32>  return %y : tensor<${size}xf32> }"
done >many.mlir
for megabytes in {1100..1340..24}; do
  MALLOC_ARENA_MAX=64 prlimit --as=$((megabytes << 20)) frit/bin/frit compile many.mlir --cpu=x86-64-v3 -o many.frit
done

for example in resnet50 smollm; do
  cmake -S "$root/examples/$example" -B $example -G Ninja -DCMAKE_PREFIX_PATH="$PWD/frit" \
    -DCMAKE_C_FLAGS='-O2 -Wall -Wextra -Wno-missing-field-initializers -Werror' >/dev/null
  cmake --build $example
done

runtime=$lib/libfrit_runtime.so
diff <(nm -D --defined-only --format=just-symbols "$runtime" | sort) \
  <(grep -oE '\bfrit_[a-z_]+\(' frit/include/frit/runtime.h | tr -d '(' | sort -u)
diff /dev/null <(readelf -d "$runtime" | grep NEEDED | grep -vE 'lib(c|m|pthread)\.so|ld-linux')
bytes=$(stat -L -c %s "$runtime")
echo "libfrit_runtime.so has $bytes bytes"
((bytes < 300000))
