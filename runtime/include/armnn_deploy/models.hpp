// The models that this program was built for. `armnn-deploy build` generates the table.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>
#include <vector>

namespace armnn_deploy {

template <typename T>
struct Span {
    const T* data = nullptr;
    std::size_t size = 0;

    const T* begin() const { return data; }
    const T* end() const { return data + size; }
};

// An operator, by its index in the TFLite file, that must run on a certain backend.
struct Pin {
    unsigned op;
    const char* backend;
};

struct KnownModel {
    const char* name;
    std::size_t size;
    std::uint32_t crc32;
    Span<Pin> pins;
    const std::uint8_t* embedded;       // `size` bytes, or null where the model is a separate file
    std::uint32_t operators_crc32 = 0;  // of their codes in order, a byte each; if it has pins
};

Span<KnownModel> KnownModels();

// Throws a std::exception for a file that is damaged, or that Arm NN's parser refuses or would
// crash on. Call it before the parser. armnn_deploy::Model needs no such call.
void VerifyModel(const std::vector<std::uint8_t>& model);

namespace detail {

inline constexpr std::string_view kTrailerMark = "ADPLACE1";
inline constexpr std::size_t kTrailerEnd = 8 + kTrailerMark.size();
inline constexpr std::string_view kForInterpreter = "TfLite";

// The placement that follows the FlatBuffer in a file that we wrote: "", "3=CpuRef,7=CpuRef", or
// kForInterpreter. Without a trailer its data() is null. Before that text comes the mark. After it
// come its length and the CRC-32 of all so far, in four bytes each, and the mark again.
inline std::string_view Trailer(const std::vector<std::uint8_t>& model) {
    if (model.size() < kTrailerEnd) return {};
    const std::size_t room = model.size() - kTrailerEnd;
    const char* end = reinterpret_cast<const char*>(model.data()) + room;
    std::uint32_t length;
    std::memcpy(&length, end, sizeof length);
    if (kTrailerMark.compare({end + 8, kTrailerMark.size()}) || length > room) return {};
    return {end - length, length};
}

inline std::uint32_t Crc32(Span<std::uint8_t> bytes) {
    std::array<std::uint32_t, 256> table;
    for (std::uint32_t index = 0; index < table.size(); ++index) {
        std::uint32_t entry = index;
        for (int bit = 0; bit < 8; ++bit) entry = (entry >> 1) ^ (entry & 1 ? 0xedb88320 : 0);
        table[index] = entry;
    }
    std::uint32_t crc = ~0u;
    for (std::uint8_t byte : bytes) crc = (crc >> 8) ^ table[(crc ^ byte) & 0xff];
    return ~crc;
}

}  // namespace detail

// As zlib computes it.
inline std::uint32_t Crc32(const std::vector<std::uint8_t>& bytes) {
    return detail::Crc32({bytes.data(), bytes.size()});
}

// The entry for a model with these contents, with or without its placement; or null.
inline const KnownModel* FindModel(const std::vector<std::uint8_t>& model) {
    const std::string_view text = detail::Trailer(model);
    const std::size_t trailer = detail::kTrailerMark.size() + text.size() + detail::kTrailerEnd;
    const std::size_t bare = text.data() && trailer < model.size() ? model.size() - trailer : 0;
    for (const KnownModel& known : KnownModels()) {
        if (known.size != model.size() && (!bare || known.size != bare)) continue;
        if (known.crc32 == detail::Crc32({model.data(), known.size})) return &known;
    }
    return nullptr;
}

// The contents of the embedded model of this name; empty if there is none.
inline std::vector<std::uint8_t> EmbeddedModel(std::string_view name) {
    for (const KnownModel& known : KnownModels()) {
        if (known.embedded && name == known.name) {
            return {known.embedded, known.embedded + known.size};
        }
    }
    return {};
}

}  // namespace armnn_deploy
