#include "analyzer/rules/rules.h"

#include <array>

// Declares and yields a rule that a file of this folder defines.
#define GPROF_RULE(name)    \
  [] {                      \
    extern const Rule name; \
    return name;            \
  }()

namespace gprof::analyzer {

std::span<const Rule> rules() {
  // clang-format off
  static const std::array all = {
      GPROF_RULE(kUncoalescedGlobalRule),
      GPROF_RULE(kBankConflictRule),
      GPROF_RULE(kAtomicContentionRule),
      GPROF_RULE(kConstantDivergenceRule),
      GPROF_RULE(kLowReuseRule),
      GPROF_RULE(kExposedLoadsRule),
      GPROF_RULE(kSerialBulkCopiesRule),
      GPROF_RULE(kDivergentBranchRule),
      GPROF_RULE(kUnevenLanesRule),
      GPROF_RULE(kLocalMemoryRule),
      GPROF_RULE(kTooFewBlocksRule),
      GPROF_RULE(kLowOccupancyRule),
      GPROF_RULE(kPartialWarpsRule),
      GPROF_RULE(kTailWaveRule),
      GPROF_RULE(kPageableCopiesRule),
      GPROF_RULE(kSmallCopiesRule),
      GPROF_RULE(kNoCopyOverlapRule),
      GPROF_RULE(kLaunchBoundRule),
      GPROF_RULE(kNeedlessSyncRule),
      GPROF_RULE(kAllocationInLoopRule),
      GPROF_RULE(kUnifiedMemoryThrashingRule),
      GPROF_RULE(kUnifiedMemoryFaultsRule),
      GPROF_RULE(kExitWithoutWaitRule),
      GPROF_RULE(kStarvedByHostRule),
      GPROF_RULE(kHostSyncRule),
      GPROF_RULE(kSlowStepRule),
      GPROF_RULE(kEagerFallbackRule),
      GPROF_RULE(kNoTensorCoresRule),
      GPROF_RULE(kUnalignedGemmRule),
      GPROF_RULE(kCopyKernelRule),
      GPROF_RULE(kUnfusedKernelsRule),
      GPROF_RULE(kMemoryGrowthRule),
      GPROF_RULE(kThrottlingRule),
      GPROF_RULE(kStragglerRule),
      GPROF_RULE(kExposedCommunicationRule),
  };
  // clang-format on
  return all;
}

}  // namespace gprof::analyzer
