#include "files.hpp"

#include <sys/stat.h>

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <memory>

namespace armnn_deploy::detail {
namespace {

constexpr size_t kLargestFile = size_t{1} << 30;

struct Close {
    void operator()(std::FILE* file) const { std::fclose(file); }
};

InputError Cannot(const char* verb, const std::string& path) {
    const char* reason = std::strerror(errno);
    return InputError(std::string("cannot ") + verb + " " + path + ": " + reason);
}

}  // namespace

Bytes ReadFile(const std::string& path) {
    const std::unique_ptr<std::FILE, Close> file(std::fopen(path.c_str(), "rb"));
    struct stat status;
    if (!file || fstat(fileno(file.get()), &status) != 0) throw Cannot("read", path);
    const auto refuse_if_huge = [&](std::uint64_t size) {
        if (size > kLargestFile) throw InputError(path + " is larger than the limit of 1 GiB");
    };
    refuse_if_huge(status.st_size);
    Bytes bytes;
    bytes.reserve(status.st_size);
    // A pipe has no size, so read to the end.
    std::uint8_t block[16 * 1024];
    while (const size_t count = std::fread(block, 1, sizeof block, file.get())) {
        refuse_if_huge(bytes.size() + count);
        bytes.insert(bytes.end(), block, block + count);
    }
    if (std::ferror(file.get())) throw Cannot("read", path);
    return bytes;
}

void WriteFile(const std::string& path, std::string_view content) {
    const std::string scratch = path + ".part";
    std::FILE* file = std::fopen(scratch.c_str(), "wb");
    if (!file) throw Cannot("write", path);
    const bool whole = std::fwrite(content.data(), 1, content.size(), file) == content.size();
    if (std::fclose(file) != 0 || !whole || std::rename(scratch.c_str(), path.c_str()) != 0) {
        const InputError error = Cannot("write", path);
        std::remove(scratch.c_str());
        throw error;
    }
}

void MakeFolders(const std::string& path) {
    for (size_t end = 0; end != std::string::npos;) {
        end = path.find('/', end + 1);
        if (mkdir(path.substr(0, end).c_str(), 0777) != 0 && errno != EEXIST) {
            throw Cannot("create", path);
        }
    }
}

}  // namespace armnn_deploy::detail
