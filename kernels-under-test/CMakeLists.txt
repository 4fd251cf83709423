# Programs with a known fault, each beside its fix. Line information puts findings at source lines.
add_compile_options(-lineinfo -Xcompiler=-g1)
add_executable(known_answers known_answers.cu)
add_executable(tour tour.cu)

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin/gallery)
set(gallery
  bank_sweep complex_numbers hello himeno histogram host_habits image_filter launch_shapes
  lookup_table matrix_multiply matrix_steps n_body peer_copy pipeline reduction running_sums
  sparse_matrix thrust_calls transpose vector_add)
foreach(program IN LISTS gallery)
  add_executable(${program} ${program}.cu)
endforeach()
add_custom_target(gallery DEPENDS ${gallery})
# Thrust is slow to compile, so only once: the driver compiles this for later chips.
set_target_properties(thrust_calls PROPERTIES CUDA_ARCHITECTURES 75-virtual)
