// Reads frames of audio features from a file or a pipe, and says when it hears the word.
#include <armnn_deploy/model.hpp>
#include <cstdio>

int main(int argc, char** argv) {
    auto model = armnn_deploy::Model::Embedded("wake");
    std::FILE* frames = argc > 1 ? std::fopen(argv[1], "rb") : stdin;
    if (!frames) return std::perror(argv[1]), 1;
    for (long n = 0; std::fread(model.Input(0).RawData(), model.Input(0).Bytes(), 1, frames); ++n) {
        model.Run();  // the model remembers the frames before
        if (model.Output(0).Dequantize().back() < 0.5f) continue;
        std::printf("heard at frame %ld\n", n);
        model.Reset();
    }
}
