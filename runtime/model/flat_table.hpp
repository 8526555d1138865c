// Reads a FlatBuffer that may be damaged: whatever leads outside the file throws CorruptModel.
// It needs none of the schema's headers, which a user's own Arm NN may come without.
#pragma once

#include <cstdint>

#include "files.hpp"

namespace armnn_deploy::detail {

// Throws CorruptModel unless it holds.
void Require(bool holds);

struct Table;

// A vector. An absent one is empty.
struct List {
    const Bytes* file;
    std::uint32_t at, size;

    const std::uint8_t* Data() const { return file->data() + at; }
    // Of one with elements of four bytes.
    std::int32_t operator[](std::uint32_t index) const;
    Table TableAt(std::uint32_t index) const;
};

// Fields go by their position in the schema. An absent table has no fields.
struct Table {
    const Bytes* file;
    std::uint32_t at;

    static Table Root(const Bytes& file);

    bool Exists() const { return at != 0; }
    std::int32_t Number(unsigned field, unsigned bytes = 4, std::int32_t otherwise = 0) const;
    Table Child(unsigned field) const;
    List Items(unsigned field, unsigned bytes_each = 4) const;
};

// An unsigned number of up to four bytes.
std::uint32_t NumberAt(const Bytes& file, std::uint32_t at, unsigned bytes = 4);

}  // namespace armnn_deploy::detail
