// properties FAMILY TYPE CASES: holds a kernel to its definition on seeded random layers.
#include <sys/mman.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <map>
#include <string>

#include "reference.hpp"

namespace properties {
namespace {

// Memory with an unreadable page on each side. One end of it touches that page.
class Guarded {
public:
    Guarded(const Bytes& content, bool at_end, size_t alignment = 1) : size_(content.size()) {
        const size_t page = getpagesize(), inner = RoundUp(size_, page);
        mapped_size_ = inner + 2 * page;
        mapped_ = static_cast<uint8_t*>(
            mmap(nullptr, mapped_size_, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
        mprotect(mapped_ + page, inner, PROT_READ | PROT_WRITE);
        data = mapped_ + page + (at_end ? (inner - size_) / alignment * alignment : 0);
        std::copy(content.begin(), content.end(), data);
    }
    Guarded(const Guarded&) = delete;
    ~Guarded() { munmap(mapped_, mapped_size_); }

    Bytes Content() const { return {data, data + size_}; }

    uint8_t* data;

private:
    uint8_t* mapped_;
    size_t size_, mapped_size_;
};

struct Family {
    std::unique_ptr<Kernel> (*make_q8)(const Layer&), (*make_f32)(const Layer&);
    Case (*generate)(Generator&);
    Expected (*define)(const Case&, Position);
    double steps;  // how far an integer result may be from the real number
};

// Rounding twice, as LiteRT does, can be off by three quarters of a step.
const std::map<std::string, Family> kFamilies = {
    {"conv",
     {MakeConvQ8, MakeConvF32, [](Generator& g) { return g.Convolution(false, false); }, Convolve,
      0.751}},
    {"dense",
     {MakeConvQ8, MakeConvF32, [](Generator& g) { return g.FullyConnected(); }, Convolve, 0.751}},
    {"winograd",
     {nullptr, MakeWinogradF32, [](Generator& g) { return g.Convolution(false, true); },
      ConvolveInPatches, 0}},
    {"depthwise",
     {MakeDepthwiseQ8, MakeDepthwiseF32, [](Generator& g) { return g.Convolution(true, false); },
      ConvolveDepthwise, 0.751}},
    {"hybrid", {nullptr, MakeHybridConv, [](Generator& g) { return g.Hybrid(); }, Convolve, 0}},
    {"transposed",
     {MakeTransposedConvQ8, MakeTransposedConvF32,
      [](Generator& g) { return g.TransposedConvolution(); }, ConvolveTransposed, 0.751}},
    {"matmul",
     {MakeMatMulQ8, MakeMatMulF32, [](Generator& g) { return g.MatMul(); }, MultiplyMatrices,
      0.751}},
    {"pool", {MakePool, MakePool, [](Generator& g) { return g.Pool(); }, Pool, 0.501}},
    {"sum", {MakeSum, MakeSum, [](Generator& g) { return g.Sum(); }, Sum, 0.501}},
    {"add",
     {MakeAddQ8, MakeArithmeticF32,
      [](Generator& g) { return g.Arithmetic({Operation::kAdd, Operation::kSub}); }, Combine,
      0.751}},
    {"mul",
     {MakeMulQ8, MakeArithmeticF32, [](Generator& g) { return g.Arithmetic({Operation::kMul}); },
      Combine, 0.751}},
    {"div",
     {nullptr, MakeArithmeticF32, [](Generator& g) { return g.Arithmetic({Operation::kDiv}); },
      Combine, 0}},
    {"arithmetic",
     {MakeArithmeticQ8, MakeArithmeticF32,
      [](Generator& g) {
          return g.Arithmetic({Operation::kSquaredDifference, Operation::kMaximum,
                               Operation::kMinimum, Operation::kPrelu});
      },
      Combine, 0.501}},
    {"bilinear",
     {MakeBilinear, MakeBilinear, [](Generator& g) { return g.Resize(); }, Bilinear, 0.501}},
    {"nearest", {MakeNearest, MakeNearest, [](Generator& g) { return g.Resize(); }, Nearest, 0}},
    {"softmax",
     {MakeSoftmax, MakeSoftmax, [](Generator& g) { return g.Softmax(); }, Softmax, 0.501}},
    {"curve",
     {MakeCurveQ8, MakeCurveF32, [](Generator& g) { return g.Curved(); }, Activate, 0.501}},
    {"clamp", {MakeClamp, MakeClamp, [](Generator& g) { return g.Clamp(); }, Identity, 0.501}},
    {"convert",
     {MakeConvert, MakeConvert, [](Generator& g) { return g.Conversion(); }, Convert, 0.505}},
    {"move", {MakeMove, MakeMove, [](Generator& g) { return g.Move(); }, Move, 0}},
};

constexpr uint8_t kUnwritten = 0xC3;

// Output and scratch memory start as `dirt`, which must not show in the result. 0xFF makes NaNs.
Bytes Run(const Family& family, const Case& of, int shares, bool at_end, uint8_t dirt) {
    const Tensor& shape = of.layer.output;
    const auto kernel = (shape.type == Type::kFloat ? family.make_f32 : family.make_q8)(of.layer);
    const Guarded input(of.input, at_end), operand(of.operand, at_end), bias(of.bias, at_end);
    // A walk leaves some of its output alone.
    const Guarded output(Bytes(shape.Bytes(), of.layer.walk.strides.empty() ? dirt : kUnwritten),
                         at_end);
    kernel->Pack(operand.data, of.bias.empty() ? nullptr : bias.data);
    // Last share first: one that wrote past its end would spoil the next one's finished work.
    for (int share = shares - 1; share >= 0; --share) {
        const Guarded scratch(Bytes(kernel->ScratchBytes(), dirt), at_end, kCacheLine);
        kernel->Run(
            {input.data, of.operand.empty() ? nullptr : operand.data, output.data, scratch.data},
            {share, shares});
    }
    return output.Content();
}

bool Agrees(const Family& family, const Case& of, const Bytes& actual) {
    const Tensor& shape = of.layer.output;
    double min = of.layer.min, max = of.layer.max;
    if (shape.type != Type::kFloat) {
        const int values = 1 << 8 * shape.ElementBytes();
        const int lowest = (shape.type == Type::kUint8 ? 0 : -values / 2) - shape.zero_point;
        min = std::max(min, double{shape.scale} * lowest);
        max = std::min(max, double{shape.scale} * (lowest + values - 1));
    }
    for (int index = 0; index < shape.Elements(); ++index) {
        const int pixel = index / shape.channels;
        const Expected expected =
            family.define(of, {pixel / shape.Pixels(), pixel / shape.width % shape.height,
                               pixel % shape.width, index % shape.channels, index});
        const bool is_written = expected.magnitude != kUntouched.magnitude;
        const double wanted = is_written ? std::clamp(expected.value, min, max)
                                         : Real(Bytes(4, kUnwritten), shape, 0, shape.scale);
        const double got = Real(actual, shape, index, shape.scale);
        const double allowed = shape.type == Type::kFloat ? 1e-6 * expected.magnitude * is_written
                                                          : family.steps * shape.scale;
        if (!(std::abs(got - wanted) <= allowed)) {
            std::printf("element %d is %.9g, not %.9g within %.3g\n", index, got, wanted, allowed);
            return false;
        }
    }
    return true;
}

void Describe(int seed, const Layer& layer) {
    std::printf("seed %d:", seed);
    for (const Tensor& tensor : {layer.input, layer.output}) {
        std::printf(" %dx%dx%dx%d", tensor.batch, tensor.height, tensor.width, tensor.channels);
    }
    for (const Axis& axis : {layer.rows, layer.columns}) {
        std::printf(", size %d stride %d dilation %d padding %d", axis.size, axis.stride,
                    axis.dilation, axis.padding);
    }
    std::printf("\n");
    std::fflush(stdout);  // a guard page may end the program
}

}  // namespace
}  // namespace properties

int main(int, char** argv) {
    using namespace properties;
    const std::map<std::string, Type> types = {{"int8", Type::kInt8},
                                               {"uint8", Type::kUint8},
                                               {"int16", Type::kInt16},
                                               {"float32", Type::kFloat}};
    const Family& family = kFamilies.at(argv[1]);
    for (int seed = 0; seed < std::atoi(argv[3]); ++seed) {
        Generator generator(types.at(argv[2]), seed);
        const Case made = family.generate(generator);
        Describe(seed, made.layer);
        const Bytes whole = Run(family, made, 1, true, 0xFF);
        if (!Agrees(family, made, whole)) return 1;
        const int shares = generator.Between(2, 5);
        if (Run(family, made, shares, seed % 2, 0x5A) != whole) {
            std::printf("the result differs when the work is shared %d ways\n", shares);
            return 1;
        }
    }
    std::printf("all agree\n");
}
