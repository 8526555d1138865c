// In place of ruy's thread_pool.cc: ruy and TFLite start no thread, and use the program's.

#include <cfenv>

#include "ruy/thread_pool.h"

// Runs each index once, perhaps one after another. That cannot deadlock: a task of ruy only ever
// waits for a block that a running task is packing.
extern "C" void armnn_deploy_run_tasks(int count, void (*run)(void* context, int index),
                                       void* context);

namespace ruy {

ThreadPool::~ThreadPool() = default;

void ThreadPool::ExecuteImpl(int task_count, int stride, Task* tasks) {
    if (task_count == 1) {
        tasks->Run();
        return;
    }
    struct Batch {
        char* first;
        int stride;
        std::fenv_t callers;
    } batch{reinterpret_cast<char*>(tasks), stride, {}};
    std::fegetenv(&batch.callers);
    const auto run = [](void* context, int index) {
        const Batch& batch = *static_cast<Batch*>(context);
        // Subnormal numbers are treated as by the caller, so that results do not depend on threads.
        std::fenv_t own;
        std::fegetenv(&own);
        std::fesetenv(&batch.callers);
        reinterpret_cast<Task*>(batch.first + index * batch.stride)->Run();
        std::fesetenv(&own);
    };
    armnn_deploy_run_tasks(task_count, run, &batch);
}

}  // namespace ruy
