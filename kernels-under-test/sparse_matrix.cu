// Lesson 8. With a thread for each row, a warp is as slow as its longest row. A segmented scan
// gives every thread one entry, wherever the rows end.
#include "gallery.cuh"

constexpr int kRows = 1 << 19;
constexpr int kBlock = 256;

// One row in 32 is long.
constexpr int row_length(int row) {
  return row % kWarp == 5 ? 450 : 2;
}

struct Matrix {
  const int* row_starts;
  const int* rows;
  const int* columns;
  const float* values;
};

__global__ void multiply_by_rows(Matrix a, const float* x, float* y) {
  const unsigned row = thread_index();
  const int end = a.row_starts[row + 1];
  float sum = 0;
  for (int j = a.row_starts[row]; j < end; ++j) {  // fault: uneven-lanes
    sum += a.values[j] * x[a.columns[j]];
  }
  y[row] = sum;
}

__global__ void multiply_by_scan(Matrix a, const float* x, float* y) {
  const unsigned j = thread_index();
  const unsigned lane = j % kWarp;
  const int row = a.rows[j];
  float sum = a.values[j] * x[a.columns[j]];
  for (unsigned step = 1; step < kWarp; step *= 2) {
    const float earlier = __shfl_up_sync(kAllLanes, sum, step);
    const bool same_row = __shfl_up_sync(kAllLanes, row, step) == row;
    sum += same_row && lane >= step ? earlier : 0;
  }
  const bool ends_row = __shfl_down_sync(kAllLanes, row, 1) != row;
  if (ends_row || lane == kWarp - 1) atomicAdd(&y[row], sum);
}

Outcome multiply(void (*kernel)(Matrix, const float*, float*), bool thread_for_each_entry) {
  std::vector<int> starts = {0};
  std::vector<int> rows;
  std::vector<int> columns;
  std::vector<float> expected(kRows);
  for (int row = 0; row < kRows; ++row) {
    for (int i = 0; i < row_length(row); ++i) {
      expected[row] += digit(rows.size()) * digit((row + i) % kRows);
      rows.push_back(row);
      columns.push_back((row + i) % kRows);
    }
    starts.push_back(static_cast<int>(rows.size()));
  }
  const DeviceArray<int> indices[] = {DeviceArray(starts), DeviceArray(rows), DeviceArray(columns)};
  const DeviceArray<float> values(tabulate(rows.size(), digit));
  const DeviceArray<float> x(tabulate(kRows, digit));
  const DeviceArray<float> y(kRows);
  const Matrix a{indices[0].data(), indices[1].data(), indices[2].data(), values.data()};
  const unsigned threads = thread_for_each_entry ? rows.size() : kRows;
  const double seconds = time_launch([&] {
    check(cudaMemsetAsync(y.data(), 0, kRows * sizeof(float)));
    kernel<<<threads / kBlock, kBlock>>>(a, x.data(), y.data());
  });
  return {y.to_host() == expected, seconds, 2.0 * starts.back(), "GFLOPS"};
}

int main(int argc, char** argv) {
  return run_variants(argc, argv,
                      {{"rows", [] { return multiply(multiply_by_rows, false); }},
                       {"scan", [] { return multiply(multiply_by_scan, true); }}});
}
