# shellcheck shell=bash
# The build that scripts/fuzz and scripts/sanitize share. It changes to the checkout's root.

# These sanitizers can't cope with the wider address randomisation of newer kernels.
if [[ -z ${GPROF_FIXED_ADDRESSES:-} ]] && setarch -R true 2>/dev/null; then
  GPROF_FIXED_ADDRESSES=1 exec setarch -R "$0" "$@"
fi

cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit

# For tests, compiling takes longer than running, so nothing is optimised.
asan=build/asan
tuning=(-O0)
export UBSAN_OPTIONS=halt_on_error=1:print_stacktrace=1

configure_asan() {
  # UBSan's checks of pointers, which are most of its code, are left to ASan.
  local flags=("${tuning[@]}" -gline-tables-only -D_GLIBCXX_ASSERTIONS
    "-fsanitize=address,undefined"
    "-fno-sanitize=vptr,function,null,alignment,pointer-overflow,nonnull-attribute,object-size"
    -fno-sanitize-address-use-after-scope)
  if [[ ! -f $(clang++ -print-file-name="libclang_rt.fuzzer-$(uname -m).a") ]]; then
    echo "This needs clang and its runtime: apt-get install clang libclang-rt-dev" >&2
    exit 1
  fi
  cmake -S . -B $asan -G Ninja --log-level=WARNING -DCMAKE_CXX_COMPILER=clang++ \
    -DCMAKE_BUILD_TYPE=None -DCMAKE_CXX_FLAGS="${flags[*]}" -DCMAKE_UNITY_BUILD=ON \
    -DCMAKE_UNITY_BUILD_BATCH_SIZE=0 -DGPROF_GUI=ON -DGPROF_CUDA=OFF
}

# build_with_asan TARGET...; CMAKE_BUILD_PARALLEL_LEVEL limits the jobs.
build_with_asan() {
  configure_asan
  cmake --build $asan --target "$@"
}
