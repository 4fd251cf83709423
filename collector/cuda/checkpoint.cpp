#include "collector/cuda/checkpoint.h"

namespace gprof::cuda {

using NV::Cupti::Checkpoint::CUpti_Checkpoint;

// `optimizations` stays 0: with it, a second restore fails and leaves wrong data behind.
Checkpoint::Checkpoint(CUcontext context) : handle_{CUpti_Checkpoint_STRUCT_SIZE, context} {
  api().cuptiCheckpointSave.checked(&handle_);
}

Checkpoint::~Checkpoint() {
  api().cuptiCheckpointFree(&handle_);
}

bool Checkpoint::available() {
  return api().cuptiCheckpointSave.address != nullptr;
}

void Checkpoint::restore() {
  api().cuptiCheckpointRestore.checked(&handle_);
}

}  // namespace gprof::cuda
