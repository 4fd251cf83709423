// A kernel with the name and the parameters of one in launches.cu, and other code.
#include "cases.cuh"

static __global__ void twin(Gather gather) {
  gather.from(thread_index());
}

void launch_other_twin(Gather gather) {
  twin<<<kBlocks, kBlock>>>(gather);
}
