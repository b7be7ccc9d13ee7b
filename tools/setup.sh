#!/bin/sh
# setup.sh GROUP...
# Makes sure that the packages of these groups are there. On Debian 12 it installs the missing ones;
# on any other system it names them and fails.
set -eu

# The group, Debian's package, and a command that succeeds if another system has its like.
# Those with `true` only make linking quicker or add tests, so other systems need not have them.
packages='
build     build-essential          cc --version
build     cmake                    cmake --version
build     ninja-build              ninja --version
build     pkg-config               pkg-config --version
build     libxxhash-dev            pkg-config --exists libxxhash
build     libvulkan-dev            pkg-config --exists vulkan
compiler  libcjson-dev             pkg-config --exists libcjson
compiler  spirv-headers            pkg-config --exists SPIRV-Headers
llvm      llvm-19-dev              has_llvm
llvm      zlib1g-dev               pkg-config --exists zlib
llvm      libzstd-dev              pkg-config --exists libzstd
llvm      lld                      true
test      libcmocka-dev            pkg-config --exists cmocka
test      libmpfr-dev              pkg-config --exists mpfr
test      libstb-dev               pkg-config --exists stb
test      graphviz                 dot -V
test      spirv-tools              spirv-val --version
test      mesa-vulkan-drivers      true
test      vulkan-validationlayers  true
test      qemu-user                true
test      gcc-aarch64-linux-gnu    true
test      libc6-dev-arm64-cross    true
test      gcc-riscv64-linux-gnu    true
test      libc6-dev-riscv64-cross  true
fuzz      clang-19                 clang-19 --version
fuzz      libclang-rt-19-dev       true
lint      clang-format-14          clang-format-14 --version
lint      clang-tidy-14            clang-tidy-14 --version
python    python3-venv             python3 -m ensurepip --version
python    python3-dev              python3-config --includes
'

has_llvm() { [ "$({ llvm-config-19 --version || llvm-config --version; } | cut -d. -f1)" -ge 19 ]; }
is_installed() { [ "$(dpkg-query --show --showformat='${db:Status-Status}' "$1")" = installed ]; }

system=$([ ! -r /etc/os-release ] || { . /etc/os-release && echo "${ID-} ${VERSION_ID-}"; })

missing=
while read -r group package probe; do
  case " $* " in *" $group "*) ;; *) continue ;; esac
  if [ "$system" = "debian 12" ]; then probe="is_installed $package"; fi
  $probe >/dev/null 2>&1 </dev/null || missing="$missing $package"
done <<END
$packages
END
[ -n "$missing" ] || exit 0

if [ "$system" != "debian 12" ]; then
  echo "Please install what Debian calls:$missing" >&2
  case $missing in *llvm*) echo "Any LLVM from 19 on will do; LLVM=OFF builds without it." >&2 ;; esac
  exit 1
fi

echo "Installing Debian packages:$missing"
sudo=
if [ "$(id -u)" != 0 ]; then
  sudo=sudo
  command -v sudo >/dev/null || {
    echo "There is no sudo here. As root, run: apt-get install$missing" >&2
    exit 1
  }
fi
$sudo apt-get update -qq
$sudo env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends $missing
