// Names the class of a photo by its number. With a second argument, it fails on any other class.
#include <algorithm>
#include <armnn_deploy/model.hpp>
#include <cstdio>
#include <fstream>
#include <stdexcept>

namespace {

// The pixels of a binary PPM file from 0 to 1, at the nearest points of another size.
std::vector<float> ReadPhoto(const std::string& path, std::size_t rows, std::size_t columns) {
    std::ifstream file(path, std::ios::binary);
    std::string magic;
    unsigned short width = 0, height = 0, white = 0;
    file >> magic >> width >> height >> white;
    std::vector<char> rgb(std::size_t{width} * height * 3);
    file.ignore().read(rgb.data(), static_cast<std::streamsize>(rgb.size()));
    if (!file || rgb.empty() || magic != "P6" || white != 255) {
        throw std::runtime_error(path + " is not a binary PPM file of 8 bits, without comments");
    }
    std::vector<float> values;
    for (std::size_t pixel = 0; pixel < rows * columns; ++pixel) {
        const std::size_t y = pixel / columns * height / rows,
                          x = pixel % columns * width / columns;
        for (std::size_t colour = 0; colour < 3; ++colour) {
            values.push_back(static_cast<unsigned char>(rgb[(y * width + x) * 3 + colour]) /
                             255.0f);
        }
    }
    return values;
}

}  // namespace

int main(int argc, char** argv) try {
    if (argc < 2) throw std::runtime_error("usage: classifier PHOTO.ppm [CLASS]");
    auto model = armnn_deploy::Model::Embedded("classifier");
    const armnn_deploy::Tensor image = model.Input(0);  // [1, rows, columns, 3]
    image.Quantize(ReadPhoto(argv[1], image.Shape().at(1), image.Shape().at(2)));
    model.Run();

    const std::vector<float> scores = model.Output(0).Dequantize();
    const auto best = std::max_element(scores.begin(), scores.end());
    std::printf("class %td, score %.3f\n", best - scores.begin(), *best);
    return argc > 2 && std::to_string(best - scores.begin()) != argv[2];
} catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 2;
}
