// Broadcasting, for any operator. An input that repeats is written out for a batch of rows, which
// stays in L1, and is written again only when it changes.
#include "copying.hpp"
#include "elementwise.hpp"

namespace armnn_deploy::kernels {
namespace {

constexpr int kInputs = 2;

// Neighbouring axes along which the same inputs vary.
struct Extent {
    int count;
    int steps[kInputs];  // in bytes
};

class Broadcasting final : public Kernel {
public:
    Broadcasting(const Layer& layer, std::unique_ptr<Elementwise> dense)
        : dense_(std::move(dense)), element_(layer.output.ElementBytes()) {
        const Tensor* inputs[] = {&layer.input, &layer.operand};
        int sizes[] = {element_, element_};
        for (int Tensor::* axis :
             {&Tensor::channels, &Tensor::width, &Tensor::height, &Tensor::batch}) {
            Extent extent{layer.output.*axis, {}};
            if (extent.count == 1) continue;
            bool joins = !extents_.empty();
            for (int input = 0; input < kInputs; ++input) {
                if (inputs[input]->*axis > 1) extent.steps[input] = sizes[input];
                sizes[input] *= inputs[input]->*axis;
                joins = joins && !extents_.back().steps[input] == !extent.steps[input];
            }
            if (joins) {
                extents_.back().count *= extent.count;
            } else {
                extents_.push_back(extent);
            }
        }
        // Where a row alone fills a batch, each of its elements counts as a row.
        if (extents_.size() == 1 || extents_[0].count * element_ > kBatchBytes / 2) {
            extents_.insert(extents_.begin(), {1, {element_, element_}});
        }
        row_bytes_ = extents_[0].count * element_;
        batch_rows_ = std::min(kBatchBytes / row_bytes_, extents_[1].count);
        batches_ = DivideUp(extents_[1].count, batch_rows_);
        for (size_t outer = 2; outer < extents_.size(); ++outer) planes_ *= extents_[outer].count;
    }

    int ScratchBytes() const override { return kInputs * kRoom; }
    int64_t Cost() const override { return dense_->Cost(); }

    void Run(const Buffers& buffers, Share share) const override {
        const Range part = share.Of(planes_ * batches_);
        const int rows = extents_[1].count;
        const uint8_t* written[kInputs] = {};
        int plane = part.begin / batches_, row = (part.begin - plane * batches_) * batch_rows_;
        for (int left = part.Size(); left > 0; ++plane, row = 0) {
            const uint8_t* starts[] = {buffers.input, buffers.operand};
            for (int rest = plane, outer = 2; rest > 0; rest /= extents_[outer++].count) {
                const Extent& extent = extents_[outer];
                for (int input : {0, 1}) starts[input] += rest % extent.count * extent.steps[input];
            }
            for (; left > 0 && row < rows; --left, row += batch_rows_) {
                const int count = std::min(batch_rows_, rows - row);
                const auto batch_of = [&](int input) {
                    return Batch(input, starts[input] + row * extents_[1].steps[input], count,
                                 buffers.scratch + input * kRoom, written[input]);
                };
                dense_->RunElements(batch_of(0), batch_of(1),
                                    buffers.output + (plane * rows + row) * row_bytes_,
                                    count * extents_[0].count);
            }
        }
    }

private:
    static constexpr int kBatchBytes = 4096, kRoom = kBatchBytes + kCacheLine;

    // The values of an input for `count` rows, side by side. `room` holds those from `written`.
    const uint8_t* Batch(int input, const uint8_t* from, int count, uint8_t* room,
                         const uint8_t*& written) const {
        const bool along = extents_[0].steps[input], down = extents_[1].steps[input];
        if (along && down) return from;
        if (!down && from == written) return room;
        written = from;
        if (down) {
            for (uint8_t* to = room; count > 0; --count, from += element_, to += row_bytes_) {
                Spread(from, to, row_bytes_);
            }
        } else if (along && row_bytes_ > element_) {
            CopyRuns({from, 0}, {room, row_bytes_}, batch_rows_, row_bytes_);
        } else {
            Spread(from, room, batch_rows_ * row_bytes_);
        }
        return room;
    }

    // May write up to a cache line too much.
    void Spread(const uint8_t* element, uint8_t* to, int bytes) const {
        const uint8x16_t copies =
            element_ == 1
                ? vld1q_dup_u8(element)
                : vreinterpretq_u8_f32(vld1q_dup_f32(reinterpret_cast<const float*>(element)));
        const uint8_t* end = to + bytes;
        do {
            vst1q_u8(to, copies);
            vst1q_u8(to + 16, copies);
        } while ((to += kCacheLine) < end);
    }

    const std::unique_ptr<Elementwise> dense_;
    const int element_;
    std::vector<Extent> extents_;  // a row's elements, a plane's rows, and then the planes
    int row_bytes_, batch_rows_, batches_, planes_ = 1;
};

}  // namespace

std::unique_ptr<Kernel> WithBroadcasting(const Layer& layer, std::unique_ptr<Elementwise> dense) {
    const int elements = layer.output.Elements();
    if (layer.input.Elements() == elements && layer.operand.Elements() == elements) return dense;
    return std::make_unique<Broadcasting>(layer, std::move(dense));
}

}  // namespace armnn_deploy::kernels
