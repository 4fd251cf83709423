# shellcheck shell=bash
# What scripts/demo and scripts/test share. It changes to the checkout's root.

cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit

# configure [CMAKE_OPTION...]; a build folder that exists keeps its generator.
configure() {
  local generator=()
  if [[ ! -f build/CMakeCache.txt ]] && command -v ninja >/dev/null; then generator=(-G Ninja); fi
  cmake -S . -B build "${generator[@]}" "$@"
}

build() {
  cmake --build build --parallel "$(nproc)"
}

has_gpu() {
  nvidia-smi -L 2>/dev/null | grep -q '^GPU'
}
