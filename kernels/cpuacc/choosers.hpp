// A chooser for each type of layer, and how they all read Arm NN's tensors.
#pragma once

#include "cpuacc/choice.hpp"

namespace armnn_deploy::kernels {

// These get a layer whose first input and output are read, and are both float or both 8 bits.
using Chooser = Answer(const Request&, Layer&);
Chooser ChooseConvolution, ChooseDepthwise, ChooseFullyConnected, ChooseTransposedConvolution;
Chooser ChooseMatMul;
Chooser ChooseActivation, ChooseUnary, ChooseBinary, ChoosePrelu;
Chooser ChoosePooling, ChooseMean, ChooseReduce, ChooseSoftmax, ChooseResize;

Answer ChooseConversion(const Request& request);
Answer ChooseMove(const Request& request);

Answer InOneStep(const char* name, std::unique_ptr<Kernel> (*make)(const Layer&),
                 const Layer& layer);
#define CHOICE(make, layer) InOneStep(#make, make, layer)

// The kernels count bytes in 32 bits.
constexpr double kMostBytes = 1 << 30;

// Whether its shape is known, and it is neither empty nor too large.
bool HasUsableSize(const armnn::TensorInfo& info);
// The last three dimensions are the height, width and channels, and any others the batch.
bool Read(const armnn::TensorInfo& info, Tensor& tensor);
// Refuses a scale for each channel, too.
bool ReadActivations(const armnn::TensorInfo& info, Tensor& tensor);
bool ReadAxis(unsigned size, unsigned stride, unsigned dilation, unsigned padding, Axis& axis);
// Whether `outputs` windows are as many as fit.
bool Fits(const Axis& axis, int inputs, unsigned padding_after, int outputs);

inline bool IsFloat(const Layer& layer) { return layer.input.type == Type::kFloat; }

}  // namespace armnn_deploy::kernels
