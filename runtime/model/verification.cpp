#include "verification.hpp"

#include <armnn_deploy/models.hpp>
#include <cstring>

#include "operator_rules.hpp"

namespace armnn_deploy::detail {
namespace {

using namespace schema;

constexpr std::int32_t kIf = 118, kWhile = 119, kCallOnce = 129, kNewestCode = 161;
constexpr unsigned kDeepestCall = 64;

// Codes above 127 went into a second field, and writers differ in which they fill.
std::int32_t NumberOf(const Table& code) {
    const std::int32_t old = static_cast<std::int8_t>(code.Number(kShortCode, 1));
    const std::int32_t number = code.Number(kCode);
    Require(old >= 0 && number >= 0);
    return old > number ? old : number;
}

struct Verifier {
    enum Progress : std::uint8_t { kWaiting, kBegun, kDone };

    Table model;
    List graphs;
    bool for_interpreter;
    Bytes progress;

    void VerifyGraph(std::uint32_t number, unsigned depth) {
        const Table table = graphs.TableAt(number);
        Require(progress[number] != kBegun && depth < kDeepestCall);
        if (progress[number] == kDone) return;
        progress[number] = kBegun;

        // The parser refuses several graphs before it looks at any.
        StoredGraph graph{table.Items(kTensors), model.Items(kBuffers),
                          !for_interpreter && graphs.size == 1, 0};
        Bytes is_known(graph.tensors.size);
        enum Use { kGiven, kRead, kWritten };
        const auto use = [&](const Table& user, unsigned field, Use how, bool may_lack = false) {
            const List indices = user.Items(field);
            for (std::uint32_t position = 0; position < indices.size; ++position) {
                const std::int32_t index = indices[position];
                if (may_lack && index == -1) continue;
                const StoredTensor tensor = graph.TensorAt(index);
                if (how == kRead) Require(is_known[index] || tensor.needs_no_source);
                if (how == kWritten) {
                    Require(!is_known[index] && !(for_interpreter && tensor.data.size));
                }
                graph.ParserNeeds(tensor.count || may_lack || field == kIntermediates);
                is_known[index] = true;
            }
        };

        use(table, kGraphInputs, kGiven);
        const List operators = table.Items(kOperators);
        for (std::uint32_t index = 0; index < operators.size; ++index) {
            const Table op = operators.TableAt(graph.operator_number = index);
            const Table code = model.Items(kCodes).TableAt(op.Number(kCodeIndex));
            const std::int32_t kind = NumberOf(code);
            use(op, kInputs, kRead, true);
            use(op, kOutputs, kWritten);
            use(op, kIntermediates, kGiven);
            op.Items(kCustomOptions, 1);
            if (kind == kCustom) {
                const List name = code.Items(kCustomName, 1);
                Require(name.size);
                const std::string_view text(reinterpret_cast<const char*>(name.Data()), name.size);
                if (text == "TFLite_Detection_PostProcess") VerifyDetection(graph, op);
            } else if (kind <= kNewestCode) {
                VerifyOperator(graph, op, kind);
            }
            if (kind == kIf || kind == kWhile || kind == kCallOnce) VerifyCallees(op, kind, depth);
        }
        use(table, kGraphOutputs, kRead);
        Require(number > 0 || table.Items(kGraphOutputs).size);
        progress[number] = kDone;
    }

    void VerifyCallees(const Table& op, std::int32_t kind, unsigned depth) {
        Require(op.Number(kOptionsType, 1) == (kind == kIf ? 92 : kind == kWhile ? 93 : 103));
        for (unsigned field = 0; field < (kind == kCallOnce ? 1 : 2); ++field) {
            VerifyGraph(op.Child(kOptions).Number(field), depth + 1);
        }
    }

    // Each of the model's tables in `list` has an index into `into`.
    void VerifyIndices(unsigned list, unsigned field, unsigned into) const {
        const List tables = model.Items(list);
        for (std::uint32_t index = 0; index < tables.size; ++index) {
            model.Items(into).TableAt(tables.TableAt(index).Number(field));
        }
    }
};

}  // namespace

void VerifyChecksum(const Bytes& file) {
    if (Trailer(file).data()) {
        const std::uint32_t end = static_cast<std::uint32_t>(file.size() - kTrailerMark.size() - 4);
        return Require(Crc32({file.data(), end}) == NumberAt(file, end));
    }
    // What is left of a trailer shows that there was one. A FlatBuffer ends on a multiple of four.
    const std::string_view text = AsText(file);
    Require(text.size() > kTrailerMark.size() && text.find(kTrailerMark) == text.npos);
    for (std::size_t left = (text.size() - 1) % 4 + 1; left < kTrailerMark.size(); left += 4) {
        Require(std::memcmp(&text[text.size() - left], kTrailerMark.data(), left) != 0);
    }
}

void VerifyGraphs(const Bytes& file, bool for_interpreter) {
    Require(file.size() <= INT32_MAX && NumberAt(file, 4) == 0x334c4654);  // "TFL3"
    const Table model = Table::Root(file);
    const List graphs = model.Items(kGraphs);
    Verifier verifier{model, graphs, for_interpreter, Bytes(graphs.size)};
    std::uint32_t number = 0;
    do verifier.VerifyGraph(number, 0);
    while (++number < graphs.size);
    model.Items(kDescription, 1);
    verifier.VerifyIndices(kMetadata, kMetadataBuffer, kBuffers);
    verifier.VerifyIndices(kSignatures, kSignatureGraph, kGraphs);
}

std::uint32_t OperatorsCrc32(const Bytes& file) {
    const Table model = Table::Root(file);
    const List operators = model.Items(kGraphs).TableAt(0).Items(kOperators);
    Bytes codes(operators.size);
    for (std::uint32_t index = 0; index < operators.size; ++index) {
        const Table code = model.Items(kCodes).TableAt(operators.TableAt(index).Number(kCodeIndex));
        codes[index] = static_cast<std::uint8_t>(NumberOf(code));
    }
    return Crc32({codes.data(), codes.size()});
}

void DescribeAsStored(const Bytes& file, std::vector<Port>& inputs, std::vector<Port>& outputs) {
    const Table model = Table::Root(file), graph = model.Items(kGraphs).TableAt(0);
    // The converter stores no shapes for the outputs of a custom operator.
    bool knows_shapes = true;
    const List codes = model.Items(kCodes);
    for (std::uint32_t index = 0; index < codes.size; ++index) {
        knows_shapes &= NumberOf(codes.TableAt(index)) != kCustom;
    }
    for (const unsigned field : {kGraphInputs, kGraphOutputs}) {
        std::uint32_t position = 0;
        for (Port& port : field == kGraphInputs ? inputs : outputs) {
            const Table tensor = graph.Items(kTensors).TableAt(graph.Items(field)[position++]);
            if (knows_shapes && !tensor.Items(kShape).size && port.shape.size() == 1 &&
                port.shape[0] == 1) {
                port.shape.clear();
            }
            const List scales = tensor.Child(kQuantization).Items(kScales);
            const List zero_points = tensor.Child(kQuantization).Items(kZeroPoints, 8);
            if (scales.size != 1) continue;
            std::memcpy(&port.scale, scales.Data(), sizeof port.scale);
            if (zero_points.size) port.zero_point = zero_points[0];
        }
    }
}

}  // namespace armnn_deploy::detail
