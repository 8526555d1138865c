// What is done to a file before Arm NN's parser or TFLite's interpreter sees it. Both run
// FlatBuffers' verifier, and trust every index and size that passes it.
#pragma once

#include "network.hpp"

namespace armnn_deploy::detail {

// A file that never had a trailer passes.
void VerifyChecksum(const Bytes& file);

void VerifyGraphs(const Bytes& file, bool for_interpreter);

// As in `KnownModel`. The file must be verified.
std::uint32_t OperatorsCrc32(const Bytes& file);

// Arm NN has no scalars, and gives every integer tensor a scale. The file must be verified.
void DescribeAsStored(const Bytes& file, std::vector<Port>& inputs, std::vector<Port>& outputs);

}  // namespace armnn_deploy::detail
