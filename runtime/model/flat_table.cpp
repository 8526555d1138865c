#include "flat_table.hpp"

#include "network.hpp"

namespace armnn_deploy::detail {
namespace {

// Sums may wrap around, since each read checks its own place.
std::uint32_t Follow(const Bytes& file, std::uint32_t at) {
    return at ? at + NumberAt(file, at) : 0;
}

std::uint32_t PlaceOf(const Table& table, unsigned field) {
    if (!table.Exists()) return 0;
    const Bytes& file = *table.file;
    const std::uint32_t fields = table.at - NumberAt(file, table.at), entry = 4 + 2 * field;
    const std::uint32_t offset =
        entry < NumberAt(file, fields, 2) ? NumberAt(file, fields + entry, 2) : 0;
    return offset ? table.at + offset : 0;
}

}  // namespace

void Require(bool holds) {
    if (!holds) throw CorruptModel();
}

std::uint32_t NumberAt(const Bytes& file, std::uint32_t at, unsigned bytes) {
    Require(at <= file.size() && bytes <= file.size() - at);
    std::uint32_t number = 0;
    while (bytes--) number = number << 8 | file[at + bytes];
    return number;
}

std::int32_t List::operator[](std::uint32_t index) const {
    Require(index < size);
    return static_cast<std::int32_t>(NumberAt(*file, at + 4 * index));
}

Table List::TableAt(std::uint32_t index) const {
    return {file, at + 4 * index + static_cast<std::uint32_t>((*this)[index])};
}

Table Table::Root(const Bytes& file) { return {&file, NumberAt(file, 0)}; }

std::int32_t Table::Number(unsigned field, unsigned bytes, std::int32_t otherwise) const {
    const std::uint32_t place = PlaceOf(*this, field);
    return place ? static_cast<std::int32_t>(NumberAt(*file, place, bytes)) : otherwise;
}

Table Table::Child(unsigned field) const { return {file, Follow(*file, PlaceOf(*this, field))}; }

List Table::Items(unsigned field, unsigned bytes_each) const {
    const std::uint32_t start = Child(field).at;
    if (!start) return {file, 0, 0};
    const std::uint32_t size = NumberAt(*file, start);
    Require(std::uint64_t{size} * bytes_each <= file->size() - start - 4);
    return {file, start + 4, size};
}

}  // namespace armnn_deploy::detail
