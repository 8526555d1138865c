#include <cstring>

#include "operator_rules.hpp"

namespace armnn_deploy::detail {
namespace {

using namespace schema;

enum FlexType { kInt = 1, kUnsigned, kFloat, kMap = 9, kBool = 26 };
constexpr std::uint32_t kMostDetections = 1 << 15;

// A FlexBuffer is read from its end, and its offsets lead backwards.
struct Flex {
    List bytes;

    std::uint32_t Number(std::uint32_t at, std::uint32_t width) const {
        Require(at < bytes.size && width <= bytes.size - at && width && width <= 8 &&
                !(width & (width - 1)));
        // Of eight bytes, the upper four must not lead anywhere else.
        const std::uint32_t low = NumberAt(*bytes.file, bytes.at + at, width < 4 ? width : 4);
        return width == 8 && NumberAt(*bytes.file, bytes.at + at + 4) ? ~0u : low;
    }

    std::uint32_t Follow(std::uint32_t at, std::uint32_t width) const {
        const std::uint32_t offset = Number(at, width);
        Require(offset <= at);
        return at - offset;
    }
};

}  // namespace

void VerifyDetection(const StoredGraph& graph, const Table& op) {
    const List inputs = op.Items(kInputs);
    const StoredTensor boxes = graph.TensorAt(inputs[0]), scores = graph.TensorAt(inputs[1]);
    const StoredTensor anchors = graph.TensorAt(inputs[2]);
    Require(anchors.shape.size == 2 && anchors.Size(1) == 4 && anchors.count);
    for (const std::int32_t rows : {boxes.Size(1), scores.Size(1)}) {
        Require(!rows || rows == anchors.Size(0));
    }

    const Flex flex{op.Items(kCustomOptions, 1)};
    const std::uint32_t end = flex.bytes.size;
    const std::uint32_t root_width = flex.Number(end - 1, 1), root = flex.Number(end - 2, 1);
    Require(root >> 2 == kMap);
    const std::uint32_t width = 1 << (root & 3);
    const std::uint32_t values = flex.Follow(end - 2 - root_width, root_width);
    const std::uint32_t count = flex.Number(values - width, width);
    const std::uint32_t key_width = flex.Number(values - 2 * width, width);
    const std::uint32_t keys = flex.Follow(values - 3 * width, width);
    Require(count < end && flex.Number(keys - key_width, key_width) == count);

    const char* previous = "";
    unsigned sizes_given = 0;
    for (std::uint32_t index = 0; index < count; ++index) {
        const std::uint32_t at = flex.Follow(keys + index * key_width, key_width);
        const char* key = reinterpret_cast<const char*>(flex.bytes.Data()) + at;
        // A key is found by halving.
        Require(std::memchr(key, 0, end - at) && std::strcmp(previous, key) < 0);
        previous = key;
        const std::uint32_t type = flex.Number(values + count * width + index, 1) >> 2;
        const std::uint32_t value = flex.Number(values + index * width, width);
        const bool is_classes = std::strcmp(key, "num_classes") == 0;
        const bool is_size = is_classes || std::strcmp(key, "max_detections") == 0 ||
                             std::strcmp(key, "max_classes_per_detection") == 0;
        sizes_given += is_size;
        if (is_size || std::strcmp(key, "detections_per_class") == 0) {
            Require((type == kInt || type == kUnsigned) && value < kMostDetections);
            Require(!is_size || value);
            Require(width > 1 || type == kUnsigned || value < 0x80);
        }
        // The scores may have one more, for the background.
        if (is_classes && scores.Size(2)) Require(scores.Size(2) - value < 2);
        // The converter adds attributes that nothing reads, whose names start so.
        Require(type <= kFloat || type == kBool || *key == '_');
    }
    Require(sizes_given == 3);
}

}  // namespace armnn_deploy::detail
