// One graph of a TFLite file that is being verified, and its tensors as the file has them.
#pragma once

#include "flat_table.hpp"

namespace armnn_deploy::detail {

// The positions of the fields of TFLite's schema, and the values of its enumerations.
namespace schema {
enum Model { kCodes = 1, kGraphs, kDescription, kBuffers, kMetadata = 6, kSignatures };
enum OperatorCode { kShortCode, kCustomName, kCode = 3 };
enum SubGraph { kTensors, kGraphInputs, kGraphOutputs, kOperators };
enum Tensor { kShape, kType, kBuffer, kName, kQuantization, kIsVariable, kSparsity, kSignature };
enum Quantization { kScales = 2, kZeroPoints, kQuantizedAxis = 6 };
enum Operator { kCodeIndex, kInputs, kOutputs, kOptionsType, kOptions, kCustomOptions };
enum Buffer { kData, kOffset };
constexpr unsigned kIntermediates = 8, kMetadataBuffer = 1, kSignatureGraph = 4;
enum TensorType { kInt32 = 2, kInt64 = 4, kString, kInt8 = 9 };
constexpr std::int32_t kCustom = 32;
}  // namespace schema

// No sum of two sizes overflows below this.
inline constexpr std::uint32_t kLargestTensor = 1 << 30;

// 0 stands for a size that is not known.
inline bool Agree(std::int32_t first, std::int32_t second) {
    return !first || !second || first == second;
}

struct StoredTensor {
    List shape, signature, data;
    std::uint32_t count, bytes, scales;
    std::int32_t type;
    bool needs_no_source;  // a constant, a variable, or empty

    // Counts from the end if negative. It is 0 if the file leaves it open.
    std::int32_t Size(std::int32_t axis) const;
    // Of a constant of int32 or int64. The latter is held to the range of the former.
    std::int32_t Value(std::uint32_t index) const;
};

// The product of these sizes, in which -1 counts as 1. It must not exceed kLargestTensor.
std::uint32_t Extent(const List& sizes);

struct StoredGraph {
    List tensors, buffers;
    bool is_for_parser;
    std::uint32_t operator_number;

    // Verifies all that concerns this tensor alone.
    StoredTensor TensorAt(std::int32_t index) const;
    // For what TFLite allows, and Arm NN's parser would crash on.
    void ParserNeeds(bool holds) const;
};

}  // namespace armnn_deploy::detail
