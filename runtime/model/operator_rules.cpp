#include "operator_rules.hpp"

#include <cstring>
#include <utility>

namespace armnn_deploy::detail {
namespace {

using namespace schema;

// What Arm NN's parser does with an operator.
enum Habit : std::uint8_t { kReadsOptions = 1, kTakesInt64 = 2 };

// Operands have a letter each. Any that follow those may be absent, unless the last is `*`.
//   x, X     the subject of the operator; in capitals, an image
//   c, d, f  the weights of a convolution, a depthwise one and a dense layer; b, their bias
//   .        any tensor
//   e        one element
//   g, G     the indices of GATHER and GATHER_ND
//   h        a new shape
//   l        the twenty of an LSTM
// Any other is a list of integers, from kParameters.
// Options have a letter for each field, in the schema's order.
//   +  1  0  a number that is positive; positive if it is there; not negative
//   a, A     an axis of the subject, and one of a tensor with one more
//   h        a new shape
//   n        the number of outputs
//   p        a kind of padding
struct Rule {
    std::uint8_t code, options_type, habits;
    char operands[5], options[8];
};

constexpr Rule kRules[] = {
    {1, 5, kReadsOptions, "X", "p++++"},                // AVERAGE_POOL_2D
    {2, 10, kReadsOptions, "x*", "a"},                  // CONCATENATION
    {3, 1, kReadsOptions, "Xcb", "p++.11"},             // CONV_2D
    {4, 2, kReadsOptions, "Xdb", "p++0.11"},            // DEPTHWISE_CONV_2D
    {5, 94, kReadsOptions, "X", "+"},                   // DEPTH_TO_SPACE
    {9, 8, kReadsOptions, "xfb", ""},                   // FULLY_CONNECTED
    {12, 5, kReadsOptions, "X", "p++++"},               // L2_POOL_2D
    {13, 13, kReadsOptions, "X", "0"},                  // LOCAL_RESPONSE_NORMALIZATION
    {16, 14, 0, "x", ""},                               // LSTM
    {17, 5, kReadsOptions, "X", "p++++"},               // MAX_POOL_2D
    {22, 17, 0, "xh", "h"},                             // RESHAPE
    {23, 15, 0, "X2", ""},                              // RESIZE_BILINEAR
    {25, 9, kReadsOptions, "x", ""},                    // SOFTMAX
    {26, 19, kReadsOptions, "X", "+"},                  // SPACE_TO_DEPTH
    {27, 6, 0, "x..", "+"},                             // SVDF
    {34, 22, kTakesInt64, "xp", ""},                    // PAD
    {36, 23, kReadsOptions, "xg", "a"},                 // GATHER
    {37, 24, 0, "xkq", ""},                             // BATCH_TO_SPACE_ND
    {38, 25, 0, "xkq", ""},                             // SPACE_TO_BATCH_ND
    {39, 26, 0, "xt", ""},                              // TRANSPOSE
    {40, 27, 0, "xa", ""},                              // MEAN
    {43, 30, kReadsOptions, "x", ""},                   // SQUEEZE
    {44, 71, kReadsOptions, "l", ""},                   // UNIDIRECTIONAL_SEQUENCE_LSTM
    {45, 32, kReadsOptions | kTakesInt64, "xvvs", ""},  // STRIDED_SLICE
    {46, 70, 0, "x", ""},                               // BIDIRECTIONAL_SEQUENCE_RNN
    {49, 35, kReadsOptions, "Ax", "n"},                 // SPLIT
    {52, 69, 0, "x", ""},                               // BIDIRECTIONAL_SEQUENCE_LSTM
    {56, 40, kTakesInt64, "xA", ""},                    // ARG_MAX
    {60, 43, kTakesInt64, "xpe", ""},                   // PADV2
    {65, 48, kTakesInt64, "xoz", ""},                   // SLICE
    {67, 49, kReadsOptions, "4cXb", "p++"},             // TRANSPOSE_CONV
    {69, 51, kTakesInt64, "xo", ""},                    // TILE
    {70, 52, kTakesInt64, "x1", ""},                    // EXPAND_DIMS
    {74, 27, kReadsOptions, "xa", ""},                  // SUM
    {79, 57, kTakesInt64, "xA", ""},                    // ARG_MIN
    {81, 27, kReadsOptions, "xa", ""},                  // REDUCE_PROD
    {82, 27, kReadsOptions, "xa", ""},                  // REDUCE_MAX
    {83, 59, kReadsOptions, "x*", ".A"},                // PACK
    {88, 64, kReadsOptions, "x", "0a"},                 // UNPACK
    {89, 27, kReadsOptions, "xa", ""},                  // REDUCE_MIN
    {97, 74, 0, "X2", ""},                              // RESIZE_NEAREST_NEIGHBOR
    {98, 75, kReadsOptions, "x", ""},                   // LEAKY_RELU
    {100, 77, kReadsOptions | kTakesInt64, "xp", ""},   // MIRROR_PAD
    {102, 79, kTakesInt64, "xnA", "n"},                 // SPLIT_V
    {105, 81, 0, "xa", ""},                             // REVERSE_V2
    {107, 83, 0, "xG", ""},                             // GATHER_ND
    {126, 101, kReadsOptions, "x.", ""},                // BATCH_MATMUL
    {132, 106, 0, "x.", "p+++"},                        // CONV_3D
    {141, 106, 0, "..x", "p+++"},                       // CONV_3D_TRANSPOSE
    {0, 0, 0, "*", ""},                                 // all others, which check the rest
};

// A list has `per_axis * rank + more` values, or any number if both are 0.
constexpr std::int8_t kAnyValue = -4, kSigned = -3, kAxis = -2;
constexpr struct Parameter {
    char letter;
    std::int8_t per_axis, more, least;
} kParameters[] = {
    {'1', 0, 1, kSigned},   {'2', 0, 2, 1},  {'4', 0, 4, 1},       {'A', 0, 1, kAxis},
    {'a', 0, 0, kAxis},     {'k', 1, -2, 1}, {'n', 0, 0, -1},      {'o', 1, 0, 0},
    {'p', 2, 0, 0},         {'q', 2, -4, 0}, {'s', 0, 0, kSigned}, {'t', 1, 0, kAxis},
    {'v', 0, 0, kAnyValue}, {'z', 1, 0, -1},
};

constexpr std::int32_t kLargestAmount = 1 << 24, kLargestDilation = 1 << 14, kMostAxes = 8;
constexpr std::uint32_t kRequiredOfLstm = 0b1100'1110'0001'1101'1101;

struct Operands {
    const StoredGraph& graph;
    const Rule& rule;
    Table options;
    std::uint32_t outputs;
    StoredTensor subject;
    std::int32_t channels;

    // An empty shape is that of a scalar, or else unknown.
    std::int32_t Axes() const { return subject.shape.size ? subject.shape.size : kMostAxes; }

    void VerifyOptions() const {
        for (unsigned field = 0; const char letter = rule.options[field]; ++field) {
            if (letter == '.') continue;
            if (letter == 'h') {
                graph.ParserNeeds(Extent(options.Items(field)));
                continue;
            }
            const std::int32_t value = options.Number(field, letter == 'p' ? 1 : 4, letter == '1');
            std::int32_t least = letter == '+' || letter == '1', beyond = kLargestAmount;
            if (letter == '1') beyond = kLargestDilation;
            if (letter == 'p') beyond = 2;
            if (letter == 'n' && options.Exists()) beyond = (least = outputs) + 1;
            if (letter == 'a' || letter == 'A') least = -(beyond = Axes() + (letter == 'A'));
            Require(least <= value && value < beyond);
        }
    }

    void VerifyWeights(char letter, const StoredTensor& weights) {
        if (!weights.shape.size) return Require(!weights.data.size);
        Require(weights.shape.size == (letter == 'f' ? 2 : 4) && weights.count);
        const std::int32_t given = std::exchange(channels, weights.Size(letter == 'd' ? -1 : 0));
        Require(Agree(given, channels));
        Require(weights.scales < 2 || Agree(weights.scales, channels));
        const std::int32_t depth = subject.Size(-1), taken = weights.Size(-1);
        if (letter == 'd') {
            Require(Agree(weights.Size(0), 1) && (!depth || taken % depth == 0));
        } else {
            // TFLite also has grouped convolutions, and flattens what goes into a dense layer.
            graph.ParserNeeds(Agree(depth, taken) || (letter == 'f' && subject.shape.size > 2) ||
                              rule.options_type == 1);
        }
    }

    void VerifyIndices(char letter, const StoredTensor& indices) const {
        Require(indices.type != 0);
        if (!indices.data.size || (indices.type != kInt32 && indices.type != kInt64)) return;
        const std::int32_t last = letter == 'G' ? indices.Size(-1) : 0;
        for (std::int32_t at = 0, axis = 0; at < static_cast<std::int32_t>(indices.count); ++at) {
            const std::int32_t size = subject.Size(last ? axis : options.Number(0));
            const std::int32_t index = indices.Value(at);
            Require(index >= 0 && (!size || index < size));
            if (++axis == last) axis = 0;
        }
    }

    void VerifyParameter(const Parameter& kind, const StoredTensor& list) {
        Require(list.type == kInt32 || list.type == kInt64);
        graph.ParserNeeds(list.data.size && list.data.size == list.bytes &&
                          (list.type == kInt32 || rule.habits & kTakesInt64));
        if (!list.data.size) return;
        if (kind.per_axis ? subject.shape.size : kind.more) {
            Require(list.count == kind.per_axis * subject.shape.size + kind.more);
        }
        if (kind.letter == '4') channels = list.Value(3);
        std::int32_t least = kind.least, beyond = kLargestAmount;
        if (least == kAnyValue) return;
        if (least == kAxis) beyond = Axes();
        if (least < -1) least = -beyond;
        for (std::uint32_t index = 0; index < list.count; ++index) {
            const std::int32_t value = list.Value(index);
            Require(least <= value && value < beyond);
        }
    }

    void Verify(char letter, std::uint32_t position, const StoredTensor& tensor) {
        graph.ParserNeeds(tensor.count || letter == 'h');
        switch (letter) {
            case 'X':
                return Require(Agree(tensor.shape.size, 4));
            case 'c':
            case 'd':
            case 'f':
                return VerifyWeights(letter, tensor);
            case 'b':
                return Require(!tensor.data.size || Agree(tensor.count, channels));
            case 'e':
                Require(tensor.count == 1);
                return graph.ParserNeeds(tensor.data.size <= tensor.bytes);
            case 'g':
            case 'G':
                return VerifyIndices(letter, tensor);
            case 'l':
                // Arm NN compares only the numbers of their elements.
                if (position == 16) return Require(Agree(tensor.Size(1), channels));
                if (position == 0 || position > 8) return;
                Require(tensor.shape.size == 2 && Agree(tensor.Size(0), channels));
                channels = tensor.Size(0);
                return;
            case 'h':
                if (tensor.type != kInt32 || !tensor.data.size) return;
                return graph.ParserNeeds(Extent({tensor.data.file, tensor.data.at, tensor.count}));
        }
        for (const Parameter& kind : kParameters) {
            if (kind.letter == letter) VerifyParameter(kind, tensor);
        }
    }
};

}  // namespace

void VerifyOperator(const StoredGraph& graph, const Table& op, std::int32_t code) {
    const Rule* rule = kRules;
    while (rule->code && rule->code != code) ++rule;
    const List inputs = op.Items(kInputs);
    Operands operands{graph, *rule, op.Child(kOptions), op.Items(kOutputs).size, {}, 0};

    // Both runtimes take the options of another operator for none.
    if (const std::int32_t type = op.Number(kOptionsType, 1); type != rule->options_type) {
        Require(!(type && graph.is_for_parser && rule->habits & kReadsOptions));
        operands.options.at = 0;
    }
    for (std::uint32_t position = 0; rule->operands[position]; ++position) {
        if ((rule->operands[position] | ' ') == 'x') {
            operands.subject = graph.TensorAt(inputs[position]);
        }
    }
    operands.VerifyOptions();
    graph.ParserNeeds(operands.options.Exists() || !(rule->habits & kReadsOptions));

    const char* letters = rule->operands;
    for (std::uint32_t position = 0;; ++position) {
        const char letter = *letters;
        bool is_required = letter && !std::strchr("bh*", letter);
        if (letter == 'l') is_required = kRequiredOfLstm >> position & 1;
        if (letter && letter != '*' && (letter != 'l' || position == 19)) ++letters;
        if (position >= inputs.size) {
            Require(!is_required);
            if (letter != 'l') return;
        } else if (inputs[position] != -1 || is_required || letter == '*') {
            operands.Verify(letter, position, graph.TensorAt(inputs[position]));
        }
    }
}

}  // namespace armnn_deploy::detail
