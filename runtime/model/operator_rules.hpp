// What the runtimes take on trust about an operator's operands and options.
#pragma once

#include "stored_graph.hpp"

namespace armnn_deploy::detail {

void VerifyOperator(const StoredGraph& graph, const Table& op, std::int32_t code);

// TFLite_Detection_PostProcess, whose options are a FlexBuffer.
void VerifyDetection(const StoredGraph& graph, const Table& op);

}  // namespace armnn_deploy::detail
