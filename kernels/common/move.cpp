// Layers that only move elements: reshapes, transposes, slices, splits, concatenations and padding.
#include <cstring>

#include "copying.hpp"
#include "kernel.hpp"

namespace armnn_deploy::kernels {
namespace {

using Stride = Walk::Stride;

class Move final : public Kernel {
public:
    explicit Move(const Layer& layer)
        : element_(layer.output.ElementBytes()),
          from_(layer.walk.from * element_),
          to_(layer.walk.to * element_),
          fills_(layer.walk.fill.has_value()) {
        // In bytes, with axes joined where they can be, and at least three of them.
        axes_.assign(3, {1, 0, 0});
        for (const Stride& stride : layer.walk.strides) {
            if (stride.count == 1) continue;
            Stride axis{stride.count, fills_ ? 0 : stride.from * element_, stride.to * element_};
            const Stride& outer = axes_.back();
            if (outer.count == 1 || (outer.from == int64_t{axis.from} * axis.count &&
                                     outer.to == int64_t{axis.to} * axis.count)) {
                axis.count *= outer.count;
                axes_.pop_back();
            }
            axes_.push_back(axis);
        }
        // The source's own rows go next to the destination's, for Transpose.
        const auto in_rows = [&](const Stride& axis) { return axis.from == element_; };
        const auto rows = std::find_if(axes_.begin(), axes_.end() - 1, in_rows);
        if (rows != axes_.end() - 1) std::swap(*rows, axes_.end()[-2]);
        for (size_t axis = 0; axis < axes_.size(); ++axis) {
            if (axes_[axis].count > axes_[longest_].count) longest_ = axis;
        }
        if (fills_) Store(*layer.walk.fill, layer.output.type);
    }

    int64_t Cost() const override {
        int64_t bytes = element_;
        for (const Stride& axis : axes_) bytes *= axis.count;
        return bytes / 8;
    }

    void Run(const Buffers& buffers, Share share) const override {
        Stride axes[kMostAxes];
        std::copy(axes_.begin(), axes_.end(), axes);
        Stride& divided = axes[longest_];
        const Range part = share.Of(divided.count);
        if ((divided.count = part.Size()) == 0) return;
        Visit(axes, axes + axes_.size() - 2,
              fills_ ? value_ : buffers.input + from_ + part.begin * divided.from,
              buffers.output + to_ + part.begin * divided.to);
    }

private:
    static constexpr int kMostAxes = 2 + Walk::kMostStrides;

    void Store(float value, Type type) {
        const auto whole = static_cast<int32_t>(type == Type::kFloat ? 0 : value);
        const void* bytes = type == Type::kFloat ? static_cast<const void*>(&value) : &whole;
        CopyRuns({static_cast<const uint8_t*>(bytes), 0}, {value_, element_},
                 sizeof value_ / element_, element_);
    }

    void Visit(const Stride* axis, const Stride* last_two, const uint8_t* from, uint8_t* to) const {
        if (axis == last_two) return CopyPlane(axis[0], axis[1], from, to);
        for (int at = 0; at < axis->count; ++at) {
            Visit(axis + 1, last_two, from + at * axis->from, to + at * axis->to);
        }
    }

    void CopyPlane(Stride rows, Stride columns, const uint8_t* from, uint8_t* to) const {
        const bool writes_runs = columns.to == element_;
        const int run_bytes = columns.count * element_;
        if (writes_runs && columns.from == element_) {
            return CopyRuns({from, rows.from}, {to, rows.to}, rows.count, run_bytes);
        }
        if (writes_runs && rows.from == element_) {
            return Transpose({from, columns.from}, {to, rows.to}, columns.count, rows.count,
                             element_);
        }
        for (int row = 0; row < rows.count; ++row, from += rows.from, to += rows.to) {
            if (fills_ && writes_runs) {
                const int whole = run_bytes / sizeof value_, rest = run_bytes % sizeof value_;
                CopyRuns({value_, 0}, {to, sizeof value_}, whole, sizeof value_);
                std::memcpy(to + run_bytes - rest, value_, rest);
            } else {
                CopyRuns({from, columns.from}, {to, columns.to}, columns.count, element_);
            }
        }
    }

    const int element_, from_, to_;
    const bool fills_;
    std::vector<Stride> axes_;
    size_t longest_ = 0;
    uint8_t value_[kCacheLine];  // copies of what it fills with
};

}  // namespace

std::unique_ptr<Kernel> MakeMove(const Layer& layer) { return std::make_unique<Move>(layer); }

}  // namespace armnn_deploy::kernels
