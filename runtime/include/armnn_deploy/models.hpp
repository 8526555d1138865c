// The models that this program was built for. `armnn-deploy build` generates the table.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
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
    const std::uint8_t* embedded;  // `size` bytes, or null where the model is a separate file
};

Span<KnownModel> KnownModels();

// As zlib computes it.
inline std::uint32_t Crc32(const std::vector<std::uint8_t>& bytes) {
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

// The entry for a model with these contents, or null.
inline const KnownModel* FindModel(const std::vector<std::uint8_t>& model) {
    for (const KnownModel& known : KnownModels()) {
        if (known.size == model.size() && known.crc32 == Crc32(model)) return &known;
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
