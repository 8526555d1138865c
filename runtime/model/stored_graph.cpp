#include "stored_graph.hpp"

namespace armnn_deploy::detail {
namespace {

using namespace schema;

// By TensorType. 0 is for the types whose elements have no fixed size.
constexpr std::uint8_t kBits[] = {32, 16, 32, 8, 64, 0, 8, 16, 64, 8, 64, 128, 64, 0, 0, 32, 16, 4};
constexpr std::uint32_t kInfinity = 0x7f800000;

void VerifyQuantization(const Table& quantization, StoredTensor& tensor) {
    const List scales = quantization.Items(kScales);
    const std::uint32_t zero_points = quantization.Items(kZeroPoints, 8).size;
    // By their bits: a negative number is beyond infinity too.
    for (std::uint32_t index = 0; index < scales.size; ++index) {
        Require(static_cast<std::uint32_t>(scales[index]) < kInfinity);
    }
    tensor.scales = scales.size;
    if (scales.size < 2) return;
    // Old converters gave a bias the axis of its weights.
    const std::int32_t axis = tensor.shape.size == 1 ? 0 : quantization.Number(kQuantizedAxis);
    Require(static_cast<std::uint32_t>(tensor.shape[axis]) == scales.size);
    Require(zero_points < 2 || zero_points == scales.size);
}

// Their number comes first, then where each begins and where the last one ends.
void VerifyStrings(const StoredTensor& tensor) {
    const List words{tensor.data.file, tensor.data.at, tensor.data.size / 4};
    Require(static_cast<std::uint32_t>(words[0]) == tensor.count);
    std::uint32_t end = tensor.data.size;
    for (std::uint32_t index = tensor.count + 1; index > 0; --index) {
        Require(static_cast<std::uint32_t>(words[index]) <= end);
        end = words[index];
    }
}

}  // namespace

std::int32_t StoredTensor::Size(std::int32_t axis) const {
    const std::uint32_t index = axis < 0 ? axis + shape.size : axis;
    if (index >= shape.size || (signature.size && signature[index] < 0)) return 0;
    return shape[index];
}

std::int32_t StoredTensor::Value(std::uint32_t index) const {
    const List words{data.file, data.at, data.size / 4};
    if (type != kInt64) return words[index];
    const std::int32_t low = words[2 * index], high = words[2 * index + 1];
    return high == low >> 31 ? low : high < 0 ? INT32_MIN : INT32_MAX;
}

std::uint32_t Extent(const List& sizes) {
    std::uint64_t product = 1;
    for (std::uint32_t axis = 0; axis < sizes.size; ++axis) {
        const std::int32_t size = sizes[axis];
        if (size != -1) product *= static_cast<std::uint32_t>(size);
        Require(size >= -1 && product <= kLargestTensor);
    }
    return static_cast<std::uint32_t>(product);
}

StoredTensor StoredGraph::TensorAt(std::int32_t index) const {
    const Table table = tensors.TableAt(index), quantization = table.Child(kQuantization);
    const Table buffer = buffers.TableAt(table.Number(kBuffer));
    StoredTensor tensor;
    tensor.shape = table.Items(kShape);
    tensor.signature = table.Items(kSignature);
    tensor.data = buffer.Items(kData, 1);
    tensor.type = table.Number(kType, 1);
    tensor.count = Extent(tensor.shape);
    table.Items(kName, 1);
    for (std::uint32_t axis = 0; axis < tensor.shape.size; ++axis) Require(tensor.shape[axis] >= 0);
    Require(!tensor.signature.size || !tensor.shape.size ||
            tensor.signature.size == tensor.shape.size);
    ParserNeeds(Extent(tensor.signature) || !tensor.count);
    ParserNeeds(quantization.Exists() || tensor.type != kInt8);
    VerifyQuantization(quantization, tensor);

    // The runtimes themselves refuse a type that is newer than they are.
    const unsigned bits = tensor.type < std::int32_t{sizeof kBits} ? kBits[tensor.type] : 0;
    const std::uint64_t bytes = (std::uint64_t{tensor.count} * bits + 7) / 8;
    Require(bytes <= kLargestTensor);
    tensor.bytes = static_cast<std::uint32_t>(bytes);
    tensor.needs_no_source = tensor.data.size || !tensor.count || table.Number(kIsVariable, 1) ||
                             buffer.Number(kOffset) > 1;
    if (table.Child(kSparsity).Exists()) tensor.data.size = 0;
    if (tensor.data.size) {
        Require(tensor.data.size >= tensor.bytes);
        if (tensor.type == kString) VerifyStrings(tensor);
    }
    return tensor;
}

void StoredGraph::ParserNeeds(bool holds) const {
    if (holds || !is_for_parser) return;
    throw std::runtime_error("Arm NN's parser cannot take the form of operator #" +
                             std::to_string(operator_number));
}

}  // namespace armnn_deploy::detail
