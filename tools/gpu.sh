#!/usr/bin/env bash
# Tests and times Frit on a machine with an NVIDIA GPU. It needs no network and no LLVM, and ends
# within ten minutes.
#
#   tools/gpu.sh pack      on Debian 12, with a network: puts what that machine may lack in build/gpu-kit
#   tools/gpu.sh [STEP...] there: builds, and takes these steps, or all of: tests random suites race
#
# That machine needs NVIDIA's driver, NVRTC, a C compiler, CMake, Ninja, dpkg, and a python3 with JAX
# for CUDA and safetensors. Logs go to $OUT, or to build/gpu. $RACE_FLAGS is for bench/gpu.py.
set -uo pipefail
cd "$(dirname "$0")/.." || exit
kit=$PWD/build/gpu-kit build=$PWD/build/gpu
limit=${LIMIT:-570} # seconds

if [[ ${1-} == pack ]]; then
  set -e
  rm -rf "$kit" && mkdir -p "$kit"
  if [[ -d ../shared/suites ]]; then tar -czf "$kit/shared.tar.gz" -C ../shared suites race; fi
  cd "$kit"
  # NVIDIA's Vulkan driver needs the last four.
  apt-get download -qq pkgconf-bin libpkgconf3 libxxhash-dev libcjson-dev libcjson1 spirv-headers \
    libcmocka-dev libcmocka0 libmpfr-dev libmpfr6 libgmp-dev libvulkan-dev libvulkan1 spirv-tools \
    vulkan-validationlayers libegl1 libglvnd0 libgl1 libglx0
  du -sh "$kit"
  exit
fi

export FRIT=$build/frit FRIT_CACHE=off PYTHONDONTWRITEBYTECODE=1 PYTHONUNBUFFERED=1
out=${OUT:-$build} shared=$PWD/../shared jobs=$(nproc) failed=()
mkdir -p "$build" "$out"
: >"$out/gpu.log"

if [[ -d $kit ]]; then
  root=$build/root
  for package in "$kit"/*.deb; do dpkg -x "$package" "$root"; done
  system=$(uname -m)-linux-gnu
  export PATH=$PATH:$root/usr/bin PKG_CONFIG=$root/usr/bin/pkgconf PKG_CONFIG_SYSROOT_DIR=$root \
    PKG_CONFIG_PATH=$root/usr/lib/$system/pkgconfig:$root/usr/share/pkgconfig \
    C_INCLUDE_PATH=$root/usr/include:$root/usr/include/$system LIBRARY_PATH=$root/usr/lib/$system \
    LD_LIBRARY_PATH=${LD_LIBRARY_PATH:+$LD_LIBRARY_PATH:}$root/usr/lib/$system \
    XDG_DATA_DIRS=$root/usr/share:/usr/local/nvidia/share:${XDG_DATA_DIRS:-/usr/local/share:/usr/share}
  if [[ -f $kit/shared.tar.gz ]]; then shared=$build && tar -xzf "$kit/shared.tar.gz" -C "$build"; fi
fi

# step SECONDS NAME COMMAND...: it has that long at most. A failure does not stop the later steps.
step() {
  local seconds=$(($1 < limit - SECONDS ? $1 : limit - SECONDS)) name=$2 status
  printf '\n== %s (at %d s)\n' "$name" "$SECONDS" | tee -a "$out/gpu.log"
  timeout --kill-after=3 $((seconds > 0 ? seconds : 1)) "${@:3}" 2>&1 | tee -a "$out/gpu.log" |
    tail -n "${lines:-12}"
  status=$?
  ((status == 0)) || failed+=("$name$( ((status == 124)) && echo ' (out of time)')")
  return "$status"
}

# Another compiler may have other warnings.
step 30 configure cmake -S . -B "$build" -G Ninja --log-level=WARNING -DFRIT_LLVM=OFF \
  -DCMAKE_BUILD_TYPE=Release -DCMAKE_C_FLAGS_RELEASE='-O2 -DNDEBUG -w' || exit
lines=5 step "${BUILD_LIMIT:-120}" build cmake --build "$build" --target frit random_programs \
  vulkan_{ops,kernel,expand,math}_test || exit

# pip's will do.
if [[ $("$FRIT" inspect examples/digits/digits.mlir --target=cuda 2>&1) == *'needs NVRTC'* ]]; then
  FRIT_NVRTC=$(python3 -c 'import glob, nvidia; print(*glob.glob(nvidia.__path__[0] + "/*/lib/libnvrtc.so.1?")[-1:])')
  export FRIT_NVRTC
fi
step 20 devices "$FRIT" devices
devices=()
for device in cuda vulkan; do
  if grep -q "^$device:0" "$out/gpu.log"; then devices+=("$device"); else failed+=("no $device device"); fi
done

wants() { [[ " ${steps[*]} " == *" $1 "* ]]; }
steps=("${@:-tests random suites race}")
for device in "${devices[@]}"; do
  if wants tests; then
    step 45 "$device tests" ctest --test-dir "$build" --parallel "$jobs" --output-on-failure \
      --tests-regex "^(program_.*_$device|${device}_(headers|nvrtc|ops|kernel|expand|math)_test)$"
  fi
  if wants random; then step 25 "$device random programs" "$build/random_programs" -t 8 -s 5 -j "$jobs" "$device"; fi
  if wants suites && [[ -d $shared/suites ]]; then
    step "${SUITE_LIMIT:-60}" "$device suites" python3 "$shared/suites/run.py" --device "$device" \
      --known tests/known_failures.txt --every "${EVERY:-13}"
  fi
done
if wants race && [[ -d $shared/race ]]; then
  # shellcheck disable=SC2086
  lines=40 step "$limit" race python3 bench/gpu.py --race "$shared/race" --json "$out/race.json" \
    --deadline $((limit - SECONDS - 20)) ${RACE_FLAGS-}
fi

printf '\nDone in %d s.\n' "$SECONDS"
((${#failed[@]} == 0)) || { printf 'Failed: %s\n' "${failed[@]}" && exit 1; }
