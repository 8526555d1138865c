// Loads and runs each model in a file, and prints one line for each. Four bytes of length come
// before each model. With a second argument it only verifies them.
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <armnn_deploy/model.hpp>
#include <armnn_deploy/models.hpp>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <new>
#include <utility>

namespace {

// No sanitizer sees into Arm NN. With GUARD_PAGES, all but the smallest blocks end where a page
// begins that cannot be read. Each class of them has twice the room of the one before.
constexpr std::size_t kPage = 4096, kClasses = 14, kRoomOfClass = 96 << 20;
char* arena;
struct {
    char* freed;
    std::size_t used;
} classes[kClasses];

void* Guarded(std::size_t bytes) {
    if (!arena) {
        arena = static_cast<char*>(
            mmap(nullptr, kClasses * kRoomOfClass, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    }
    std::size_t kind = 0;
    while (kPage << kind < bytes) ++kind;
    const std::size_t room = kPage << kind;
    auto& [freed, used] = classes[kind];
    char* block = freed;
    if (block) {
        freed = *reinterpret_cast<char**>(block);
    } else {
        if (used + room + kPage > kRoomOfClass) return nullptr;
        block = arena + kind * kRoomOfClass + used;
        used += room + kPage;
        if (mprotect(block, room, PROT_READ | PROT_WRITE) != 0) return nullptr;
    }
    return block + room - (bytes + 15) / 16 * 16;
}

}  // namespace

// As on a small board, so that a model which has become huge does not burden this machine.
void* operator new(std::size_t bytes) {
    static const bool guards = std::getenv("GUARD_PAGES");
    if (bytes > kPage << (kClasses - 1)) throw std::bad_alloc();
    if (void* block = guards && bytes >= 16 ? Guarded(bytes) : std::malloc(bytes + !bytes)) {
        return block;
    }
    throw std::bad_alloc();
}

void operator delete(void* memory) noexcept {
    const std::size_t offset = static_cast<char*>(memory) - arena, kind = offset / kRoomOfClass;
    if (!arena || kind >= kClasses) return std::free(memory);
    char* block = static_cast<char*>(memory) - offset % kRoomOfClass % ((kPage << kind) + kPage);
    *reinterpret_cast<char**>(block) = std::exchange(classes[kind].freed, block);
}

void* operator new[](std::size_t bytes) { return operator new(bytes); }
void operator delete(void* memory, std::size_t) noexcept { operator delete(memory); }
void operator delete[](void* memory) noexcept { operator delete(memory); }
void operator delete[](void* memory, std::size_t) noexcept { operator delete(memory); }

namespace {

std::string Ports(const armnn_deploy::Model& model) {
    std::string text;
    for (std::size_t index = 0; index < model.InputCount() + model.OutputCount(); ++index) {
        const auto port = index < model.InputCount() ? model.Input(index)
                                                     : model.Output(index - model.InputCount());
        // So that the sanitizer sees whether all of it is there.
        const auto* first = static_cast<const char*>(port.RawData());
        const std::string copy(first, first + port.Bytes());
        text += " [";
        for (const unsigned size : port.Shape()) text += std::to_string(size) + ",";
        text += "]*" + std::to_string(port.Scale()) + "+" + std::to_string(port.ZeroPoint());
    }
    return text;
}

std::string Outcome(const std::vector<std::uint8_t>& file, bool only_verify) {
    try {
        if (only_verify) return armnn_deploy::VerifyModel(file), "verified";
        auto model = armnn_deploy::Model::FromMemory(file.data(), file.size(), 1);
        model.Run();
        return "ran" + Ports(model);
    } catch (const std::exception& error) {
        return std::string("refused ") + error.what();
    }
}

}  // namespace

int main(int argc, char** argv) {
    std::ifstream stream(argv[1], std::ios::binary);
    for (std::uint32_t size; stream.read(reinterpret_cast<char*>(&size), sizeof size);) {
        std::vector<std::uint8_t> file(size);
        stream.read(reinterpret_cast<char*>(file.data()), size);
        // Damage may make a loop endless.
        if (const char* seconds = std::getenv("SECONDS_EACH")) alarm(std::atoi(seconds));
        std::string line = Outcome(file, argc > 2);
        std::replace_if(line.begin(), line.end(), [](char c) { return c < ' ' || c > '~'; }, ' ');
        std::puts(line.c_str());
        std::fflush(stdout);
    }
}
