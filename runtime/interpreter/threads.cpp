#include "threads.hpp"

#include <vector>

// A user's own Arm NN comes without ACL's headers, and a shared one hides its symbols. TFLite then
// works on the caller's thread.
#if __has_include(<arm_compute/runtime/Scheduler.h>) && !defined(ARMNN_DEPLOY_SHARED)
#include <arm_compute/runtime/Scheduler.h>
#define HAS_POOL 1
#else
#define HAS_POOL 0
#endif

int armnn_deploy::detail::UseThreads([[maybe_unused]] unsigned wanted) {
#if HAS_POOL
    arm_compute::IScheduler& pool = arm_compute::Scheduler::get();
    if (wanted) pool.set_num_threads(wanted);
    return static_cast<int>(pool.num_threads());
#else
    return 1;
#endif
}

// ruy, which is TFLite's library for matrices, is patched to call this in place of its own pool.
extern "C" void armnn_deploy_run_tasks(int count, void (*run)(void*, int), void* context) {
#if HAS_POOL
    if (count > 1) {
        // A std::function holds two words without allocating, and the vector keeps its room.
        const auto task = [=](int index) { run(context, index); };
        thread_local std::vector<arm_compute::IScheduler::Workload> tasks;
        tasks.clear();
        for (int index = 0; index < count; ++index) {
            tasks.emplace_back([&task, index](const arm_compute::ThreadInfo&) { task(index); });
        }
        return arm_compute::Scheduler::get().run_tagged_workloads(tasks, "TFLite");
    }
#endif
    for (int index = 0; index < count; ++index) run(context, index);
}
