// What the program is doing, so that a failure or a crash can say so.
#pragma once

#include <atomic>

namespace armnn_deploy::detail {

inline std::atomic<const char*> current_stage{"starting"};

// Names what the program does from now on, to complete "failed while ...".
inline void BeginStage(const char* stage) { current_stage.store(stage, std::memory_order_relaxed); }

}  // namespace armnn_deploy::detail
