#include "failure.hpp"

#include <signal.h>
#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <cstring>
#include <initializer_list>
#include <new>

namespace armnn_run {
namespace {

using armnn_deploy::detail::current_stage;

constexpr struct {
    int number;
    const char* meaning;
} kFatalSignals[] = {
    {SIGSEGV, "SIGSEGV, an invalid memory access"},
    {SIGBUS, "SIGBUS, a misaligned or impossible memory access"},
    {SIGILL, "SIGILL, an instruction that this CPU lacks; was it built for another board?"},
    {SIGFPE, "SIGFPE, an arithmetic fault such as a division by zero"},
    {SIGABRT, "SIGABRT, a failed internal check or a corrupted heap"},
    {SIGTRAP, "SIGTRAP, code that should be unreachable"},
    {SIGSYS, "SIGSYS, a system call that the kernel refuses"},
};

// Safe in a signal handler, and when memory has run out.
void Say(std::initializer_list<const char*> parts) {
    for (const char* part : parts) {
        if (write(STDERR_FILENO, part, std::strlen(part)) < 0) return;
    }
}

// When several threads fail together, the first one speaks and ends the process.
void WaitUnlessFirst() {
    static std::atomic_flag taken = ATOMIC_FLAG_INIT;
    if (taken.test_and_set()) sleep(1);
}

void OnFatalSignal(int number) {
    WaitUnlessFirst();
    for (const auto& fatal : kFatalSignals) {
        if (fatal.number == number) {
            Say({"armnn-run: crashed while ", current_stage, ": ", fatal.meaning, "\n"});
        }
    }
    _exit(kCrashed);
}

[[noreturn]] void OnTerminate() {
    WaitUnlessFirst();
    if (std::current_exception()) _exit(ExplainException());
    Say({"armnn-run: crashed while ", current_stage, ": std::terminate was called\n"});
    _exit(kCrashed);
}

// Ahead of Arm NN's own constructors, which can already meet an instruction that the CPU lacks.
__attribute__((constructor(101))) void CatchFatalEvents() {
    static char spare_stack[32 * 1024];  // for the handler, should the real one overflow
    stack_t stack{};
    stack.ss_sp = spare_stack;
    stack.ss_size = sizeof spare_stack;
    sigaltstack(&stack, nullptr);

    struct sigaction action = {};
    action.sa_handler = OnFatalSignal;
    action.sa_flags = SA_ONSTACK;
    for (const auto& fatal : kFatalSignals) sigaction(fatal.number, &action, nullptr);
    // Ignored, these two become errors of the write that caused them.
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    std::set_terminate(OnTerminate);
}

ExitStatus Failed(const char* reason) {
    Say({"armnn-run: failed while ", current_stage, ": ", reason, "\n"});
    return kFailed;
}

}  // namespace

std::string Printable(std::string text) {
    for (size_t at = 0; at < text.size(); ++at) {
        const unsigned char byte = text[at], next = text[at + 1];
        if (byte == 0xc2 && next >= 0x80 && next < 0xa0) text.replace(at, 2, "?");  // in UTF-8
        if ((byte < ' ' && byte != '\n' && byte != '\t') || byte == 0x7f) text[at] = '?';
    }
    return text;
}

ExitStatus ExplainException() {
    try {
        throw;
    } catch (const InputError& error) {
        Say({"armnn-run: ", Printable(error.what()).c_str(), "\n"});
        return kUnusableInput;
    } catch (const std::bad_alloc&) {
        return Failed("out of memory");
    } catch (const std::exception& error) {
        return Failed(Printable(error.what()).c_str());
    } catch (...) {
        return Failed("an exception of unknown type");
    }
}

}  // namespace armnn_run
