// Asks of a toolchain what Arm NN will: constructors, threads, exceptions, streams and NEON.
// It names each step first, so that its last line tells where it died.
#include <atomic>
#include <chrono>
#include <cmath>
#include <condition_variable>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <mutex>
#include <sstream>
#include <stdexcept>
#include <string>
#include <thread>

#if defined(__arm__) || defined(__aarch64__)
#include <arm_neon.h>
#endif

namespace {

volatile int three = 3;
const std::string constructed(three, 'x');
thread_local std::string own = "main";

void Try(const char* what, bool (*step)()) {
    std::printf("%s\n", what);
    std::fflush(stdout);
    if (!step()) std::_Exit(1);
}

bool Throws() {
    try {
        throw std::out_of_range(constructed);
    } catch (const std::logic_error& error) {
        return error.what() == constructed;
    }
}

bool Waits() {
    std::mutex mutex;
    std::condition_variable changed;
    std::once_flag once;
    std::atomic<long long> calls{0};
    std::exception_ptr thrown;
    std::unique_lock<std::mutex> lock(mutex);
    std::thread worker([&] {
        own = "worker";
        std::call_once(once, [&] { calls += Throws(); });
        const std::lock_guard<std::mutex> held(mutex);
        thrown = std::make_exception_ptr(std::runtime_error(own));
        changed.notify_all();
    });
    changed.wait(lock, [&] { return bool(thrown); });
    lock.unlock();
    worker.join();
    return calls == 1 && own == "main";
}

bool HasDeepStacks() {
    std::thread([] {
        volatile char room[512 * 1024];
        for (std::size_t at = sizeof room; at; at -= 1024) room[at - 1] = char(three);
    }).join();
    return true;
}

bool Formats() {
    std::ostringstream text;
    text << std::lround(std::exp(float(three)));
    return text.str() == "20" && std::chrono::steady_clock::now().time_since_epoch().count() > 0;
}

bool Multiplies() {
#if defined(__arm__) || defined(__aarch64__)
    const float32x4_t factor = vdupq_n_f32(three);
    return vgetq_lane_f32(vmlaq_f32(factor, factor, factor), 3) == 12;
#else
    return true;
#endif
}

}  // namespace

int main() {
    Try("constructors", [] { return constructed == "xxx"; });
    Try("exceptions", Throws);
    Try("threads", Waits);
    Try("a thread with a deep stack", HasDeepStacks);
    Try("streams", Formats);
    Try("NEON", Multiplies);
}
