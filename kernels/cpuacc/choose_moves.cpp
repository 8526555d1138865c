// Layers that only move elements. Each becomes a walk, or one for each piece.
#include "cpuacc/choosers.hpp"

namespace armnn_deploy::kernels {
namespace {

using armnn::DataType;
using armnn::LayerType;
using armnn::TensorInfo;
using armnn::TensorShape;
using Steps = std::vector<Step>;  // none, if the layer makes no sense

// Only the size of an element matters.
std::optional<Type> MovedAs(const TensorInfo& info) {
    switch (info.GetDataType()) {
        case DataType::Float32:
        case DataType::Signed32:
            return Type::kFloat;
        case DataType::QSymmS16:
            return Type::kInt16;
        case DataType::QAsymmU8:
        case DataType::QAsymmS8:
        case DataType::QSymmS8:
            return Type::kInt8;
        default:
            return std::nullopt;
    }
}

// Elements from one index to the next along `axis`.
int Pitch(const TensorShape& shape, unsigned axis) {
    int pitch = 1;
    while (++axis < shape.GetNumDimensions()) pitch *= shape[axis];
    return pitch;
}

void Add(Steps& steps, Walk walk, unsigned input = 0, unsigned output = 0) {
    Step& step = steps.emplace_back();
    step.layer.walk = std::move(walk);
    step.input = input;
    step.output = output;
}

Steps Just(Walk walk) {
    Steps steps;
    Add(steps, std::move(walk));
    return steps;
}

Walk Straight(const TensorInfo& info) {
    return {0, 0, {{static_cast<int>(info.GetNumElements()), 1, 1}}, std::nullopt};
}

// From a box within `whole` to a tensor of the box's own shape, if the box fits.
std::optional<Walk> OutOf(const TensorShape& whole, const TensorShape& box,
                          const unsigned* corner) {
    if (box.GetNumDimensions() != whole.GetNumDimensions()) return std::nullopt;
    Walk walk;
    for (unsigned axis = 0; axis < whole.GetNumDimensions(); ++axis) {
        if (uint64_t{corner[axis]} + box[axis] > whole[axis]) return std::nullopt;
        walk.from += corner[axis] * Pitch(whole, axis);
        walk.strides.push_back({int(box[axis]), Pitch(whole, axis), Pitch(box, axis)});
    }
    return walk;
}

Walk Reversed(Walk walk) {
    std::swap(walk.from, walk.to);
    for (Walk::Stride& stride : walk.strides) std::swap(stride.from, stride.to);
    return walk;
}

// Writes the output in order, given where each axis leads in the input.
Steps InOrder(Walk walk, const Request& request) {
    int64_t pitch = 1;
    for (auto axis = walk.strides.rbegin(); axis != walk.strides.rend(); ++axis) {
        if (axis->count <= 0) return {};
        axis->to = static_cast<int>(pitch);
        pitch *= axis->count;
    }
    return pitch == request.outputs[0].GetNumElements() ? Just(std::move(walk)) : Steps();
}

Steps Transposing(const TensorShape& shape, const armnn::PermutationVector& order,
                  const Request& request) {
    if (order.GetSize() != shape.GetNumDimensions() ||
        shape.GetNumElements() != request.inputs[0].GetNumElements()) {
        return {};
    }
    Walk walk;
    for (const unsigned axis : order)
        walk.strides.push_back({int(shape[axis]), Pitch(shape, axis), 0});
    return InOrder(std::move(walk), request);
}

// Either way, the rows within a block change places with the blocks within a row.
Steps Blocking(const Request& request) {
    const auto& how = request.Parameters<armnn::SpaceToDepthDescriptor>();
    const bool to_depth = request.type == LayerType::SpaceToDepth;
    const TensorShape& deep = (to_depth ? request.outputs : request.inputs)[0].GetShape();
    const unsigned size = how.m_BlockSize;
    if (how.m_DataLayout != armnn::DataLayout::NHWC || deep.GetNumDimensions() != 4 || !size)
        return {};
    const unsigned shape[] = {deep[0] * deep[1], to_depth ? size : deep[2],
                              to_depth ? deep[2] : size, deep[3] / size};
    return Transposing({4, shape}, {0, 2, 1, 3}, request);
}

Steps Slicing(const Request& request) {
    const auto& begin = request.Parameters<armnn::SliceDescriptor>().m_Begin;
    const TensorShape& whole = request.inputs[0].GetShape();
    if (begin.size() != whole.GetNumDimensions()) return {};
    const auto walk = OutOf(whole, request.outputs[0].GetShape(), begin.data());
    return walk ? Just(*walk) : Steps();
}

Steps SlicingWithStrides(const Request& request) {
    const auto& how = request.Parameters<armnn::StridedSliceDescriptor>();
    const TensorShape& whole = request.inputs[0].GetShape();
    const size_t rank = whole.GetNumDimensions();
    if (how.m_EllipsisMask || how.m_NewAxisMask || how.m_Begin.size() != rank ||
        how.m_End.size() != rank || how.m_Stride.size() != rank) {
        return {};
    }
    Walk walk;
    for (unsigned axis = 0; axis < rank; ++axis) {
        const int start = how.GetStartForAxis(whole, axis), length = whole[axis];
        const int stop = how.GetStopForAxis(whole, axis, start);
        const int stride =
            how.m_ShrinkAxisMask >> axis & 1 ? 1 : std::clamp(how.m_Stride[axis], -length, length);
        if (stride == 0) return {};
        const int count =
            stride > 0 ? DivideUp(stop - start, stride) : DivideUp(start - stop, -stride);
        walk.from += start * Pitch(whole, axis);
        walk.strides.push_back({count, stride * Pitch(whole, axis), 0});
    }
    return InOrder(std::move(walk), request);
}

Steps Padding(const Request& request) {
    const auto& how = request.Parameters<armnn::PadDescriptor>();
    const TensorInfo& output = request.outputs[0];
    unsigned corner[armnn::MaxNumOfTensorDimensions];
    if (how.m_PaddingMode != armnn::PaddingMode::Constant ||
        how.m_PadList.size() != output.GetNumDimensions() ||
        output.GetDataType() == DataType::Signed32) {
        return {};
    }
    for (size_t axis = 0; axis < how.m_PadList.size(); ++axis)
        corner[axis] = how.m_PadList[axis].first;
    const auto inside = OutOf(output.GetShape(), request.inputs[0].GetShape(), corner);
    if (!inside) return {};
    Steps steps = Just(Straight(output));
    steps[0].layer.walk.fill = how.m_PadValue;
    Add(steps, Reversed(*inside));
    return steps;
}

// A concatenation, or a split.
Steps InPieces(const armnn::OriginsDescriptor& corners, bool joins, const Request& request) {
    const TensorShape& whole = (joins ? request.outputs : request.inputs)[0].GetShape();
    const Infos& pieces = joins ? request.inputs : request.outputs;
    if (corners.GetNumViews() != pieces.size() ||
        corners.GetNumDimensions() != whole.GetNumDimensions())
        return {};
    Steps steps;
    for (unsigned piece = 0; piece < pieces.size(); ++piece) {
        const auto walk = OutOf(whole, pieces[piece].GetShape(), corners.GetViewOrigin(piece));
        if (!walk) return {};
        Add(steps, joins ? Reversed(*walk) : *walk, joins ? piece : 0, joins ? 0 : piece);
    }
    return steps;
}

Steps Stacking(const Request& request) {
    const unsigned axis = request.Parameters<armnn::StackDescriptor>().m_Axis;
    const TensorShape& whole = request.outputs[0].GetShape();
    if (axis >= whole.GetNumDimensions() || whole[axis] != request.inputs.size()) return {};
    const int pieces = whole[axis], run = Pitch(whole, axis),
              each = whole.GetNumElements() / pieces;
    Steps steps;
    for (int piece = 0; piece < pieces; ++piece) {
        if (request.inputs[piece].GetNumElements() != static_cast<unsigned>(each)) return {};
        Add(steps, {0, piece * run, {{each / run, run, pieces * run}, {run, 1, 1}}, std::nullopt},
            piece);
    }
    return steps;
}

Steps StepsFor(const Request& request) {
    switch (request.type) {
        case LayerType::Concat:
            return InPieces(request.Parameters<armnn::OriginsDescriptor>(), true, request);
        case LayerType::DepthToSpace:
        case LayerType::SpaceToDepth:
            return Blocking(request);
        case LayerType::Pad:
            return Padding(request);
        case LayerType::Reshape:
            return InOrder(Straight(request.inputs[0]), request);
        case LayerType::Slice:
            return Slicing(request);
        case LayerType::Splitter:
            return InPieces(request.Parameters<armnn::ViewsDescriptor>().GetOrigins(), false,
                            request);
        case LayerType::Stack:
            return Stacking(request);
        case LayerType::StridedSlice:
            return SlicingWithStrides(request);
        case LayerType::Transpose:
            return Transposing(request.inputs[0].GetShape(),
                               request.Parameters<armnn::TransposeDescriptor>().m_DimMappings,
                               request);
        default:
            return {};
    }
}

}  // namespace

Answer ChooseMove(const Request& request) {
    const TensorInfo& first = request.inputs[0];
    const auto is_like_first = [&](const TensorInfo& info) {
        // A reshape copies bytes, whatever its scales say.
        return HasUsableSize(info) && !info.HasMultipleQuantizationScales() &&
               (request.type == LayerType::Reshape ? info.GetDataType() == first.GetDataType()
                                                   : info.IsTypeSpaceMatch(first));
    };
    if (!MovedAs(first) ||
        !std::all_of(request.inputs.begin(), request.inputs.end(), is_like_first) ||
        !std::all_of(request.outputs.begin(), request.outputs.end(), is_like_first)) {
        return std::nullopt;
    }
    Steps steps = StepsFor(request);
    if (steps.empty()) return std::nullopt;
    for (Step& step : steps) step.layer.output.type = *MovedAs(first);
    return Choice{"MakeMove", MakeMove, std::move(steps)};
}

}  // namespace armnn_deploy::kernels
