# shellcheck shell=bash
# What scripts/demo and scripts/test share. It changes to the checkout's root.

cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit

# configure [CMAKE_OPTION...]; a build folder that exists keeps its generator and its unity setting.
configure() {
  local first_time=()
  if [[ ! -f build/CMakeCache.txt ]]; then
    first_time=(-DCMAKE_UNITY_BUILD=ON)
    if command -v ninja >/dev/null; then first_time+=(-G Ninja); fi
  fi
  cmake -S . -B build "${first_time[@]}" "$@"
}

build() {
  cmake --build build --parallel "$(nproc)"
}

has_gpu() {
  nvidia-smi -L 2>/dev/null | grep -q '^GPU'
}
