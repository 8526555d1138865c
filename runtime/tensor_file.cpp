#include "tensor_file.hpp"

#include <algorithm>
#include <charconv>

#include "failure.hpp"

namespace armnn_run {
namespace {

using armnn_deploy::Tensor;
using armnn_deploy::detail::AsText;
using Shape = std::vector<unsigned>;
constexpr std::string_view kNpyMagic = "\x93NUMPY";

std::string ToText(const Shape& shape) {
    std::string text;
    for (unsigned size : shape) text += (text.empty() ? "" : ",") + std::to_string(size);
    return "[" + text + "]";
}

Shape Squeezed(Shape shape) {
    shape.erase(std::remove(shape.begin(), shape.end(), 1u), shape.end());
    return shape;
}

// "f4": the first letter of the type's name, and its size.
std::string NpyCode(const Tensor& port) {
    return *NameOf(port.Type()) + std::to_string(port.Bytes() / std::max<size_t>(port.Size(), 1));
}

// The header is a Python dict: {'descr': '<f4', 'fortran_order': False, 'shape': (1, 3), }
struct NpyHeader {
    std::string_view type;
    bool fortran_order;
    Shape shape;
    size_t size;
};

NpyHeader ParseNpyHeader(const std::string& path, const Bytes& file) {
    const InputError damaged(path + " is not a plain .npy array: its header is unreadable");
    if (file.size() < 12) throw damaged;
    const size_t start = file[6] == 1 ? 10 : 12;  // version 1 gives the length two bytes, not four
    size_t length = 0;
    for (size_t index = start; index-- > 8;) length = length << 8 | file[index];
    if (length > file.size() - start) throw damaged;
    const std::string_view text = AsText(file).substr(start, length);

    const auto field = [&](const char* key, char open, char close) {
        const size_t first = text.find(open, text.find(':', text.find(key)));
        const size_t last = first == text.npos ? first : text.find(close, first + 1);
        if (last == text.npos) throw damaged;
        return text.substr(first + 1, last - first - 1);
    };
    NpyHeader header{
        field("descr", '\'', '\''), text.find("True") != text.npos, {}, start + length};
    const std::string_view sizes = field("shape", '(', ')');
    for (size_t at = 0; (at = sizes.find_first_of("0123456789", at)) != sizes.npos;) {
        unsigned size = 0;
        at = std::from_chars(&sizes[at], sizes.data() + sizes.size(), size).ptr - sizes.data();
        header.shape.push_back(size);
    }
    return header;
}

void StripNpyHeader(const std::string& path, Bytes& file, const Tensor& port, unsigned samples) {
    const NpyHeader header = ParseNpyHeader(path, file);
    const std::string needs = ", but input '" + port.Name() + "' is " + Describe(port);
    const bool little_endian = header.type.find_first_of("<|=") == 0;
    if (!little_endian || header.type.substr(1) != NpyCode(port)) {
        throw InputError(path + " holds values of type " + std::string(header.type) + needs +
                         "; save it with .astype('" + NameOf(port.Type()) + "')");
    }
    Shape wanted = port.Shape();
    wanted.insert(wanted.begin(), samples);
    // A flat array is as good as raw bytes. Any other shape suggests another order of axes.
    if (Squeezed(header.shape).size() > 1) {
        if (Squeezed(header.shape) != Squeezed(wanted)) {
            throw InputError(path + " has shape " + ToText(header.shape) + needs);
        }
        if (header.fortran_order) {
            throw InputError(path + " is in Fortran order; save numpy.ascontiguousarray() of it");
        }
    }
    file.erase(file.begin(), file.begin() + header.size);
}

}  // namespace

std::string Describe(const Tensor& port) { return NameOf(port.Type()) + ToText(port.Shape()); }

Bytes ReadTensorFile(const std::string& path, const Tensor& port, unsigned samples) {
    Bytes file = armnn_deploy::detail::ReadFile(path);
    if (AsText(file).substr(0, kNpyMagic.size()) == kNpyMagic) {
        StripNpyHeader(path, file, port, samples);
    }
    const std::uint64_t wanted = std::uint64_t{port.Bytes()} * samples;
    if (file.size() != wanted) {
        throw InputError(path + " holds " + std::to_string(file.size()) +
                         " bytes of data, but input '" + port.Name() + "', " + Describe(port) +
                         ", takes " + std::to_string(wanted));
    }
    return file;
}

}  // namespace armnn_run
