#include "options.hpp"

#include <algorithm>
#include <charconv>

#include "failure.hpp"

namespace armnn_run {

const char kUsage[] = R"(Usage: armnn-run MODEL [OPTION]...
       armnn-run --list-backends
       armnn-run --self-test [--backends A,B] [--threads N]

Runs a TFLite model on Arm NN. MODEL is a file, or the name of an embedded model.

  --backends A,B    in order of preference (default: those of the build, in its order)
  --input FILE      raw bytes or .npy, once for each input in order (default: zeros)
  --output-dir DIR  write the outputs, raw, to DIR/0.bin, DIR/1.bin, ...
  --threads N       for CpuAcc and TFLite (default: one for each core)
  --repeat N        run N inferences in all, and time them
  --samples N       each input file holds N samples in a row, and so will each output
  --place OP=B,...  run the operator with index OP on backend B
  --report FILE     write the layers, their backends and the peak heap as JSON
  --load-only       stop before the first inference
  --start-up        print the time to the first result, and the peak resident memory

Exit status: 0 success; 1 Arm NN failed; 2 unusable call or file; 3 crash.
Example: armnn-run model.tflite --input image.npy --output-dir out --repeat 10
)";

namespace {

constexpr unsigned kMostThreads = 64;  // Arm NN silently ignores a higher number
constexpr unsigned kMostOfAnything = 10'000'000;

unsigned Number(const std::string& option, const std::string& text, unsigned least, unsigned most) {
    unsigned value = 0;
    const char* end = text.data() + text.size();
    const auto parsed = std::from_chars(text.data(), end, value);
    if (parsed.ec != std::errc() || parsed.ptr != end || value < least || value > most) {
        throw InputError(option + " takes a whole number from " + std::to_string(least) + " to " +
                         std::to_string(most) + ", not '" + text + "'");
    }
    return value;
}

std::vector<std::string> Words(const std::string& option, const std::string& list) {
    std::vector<std::string> words;
    for (size_t start = 0; (start = list.find_first_not_of(", ", start)) != std::string::npos;) {
        const size_t end = list.find_first_of(", ", start);
        const std::string word = list.substr(start, end - start);
        if (std::find(words.begin(), words.end(), word) == words.end()) words.push_back(word);
        start = end;
    }
    if (words.empty()) throw InputError(option + " needs a value");
    return words;
}

std::pair<unsigned, std::string> Pin(const std::string& word) {
    const size_t equals = word.find('=');
    if (equals == std::string::npos) {
        throw InputError("--place takes OPERATOR=BACKEND, such as 3=CpuRef, not '" + word + "'");
    }
    return {Number("--place", word.substr(0, equals), 0, kMostOfAnything), word.substr(equals + 1)};
}

}  // namespace

Options ParseOptions(int argc, char** argv) {
    Options options;
    for (int index = 1; index < argc; ++index) {
        const std::string word = argv[index];
        const std::string name = word.substr(0, word.find('='));
        const auto value = [&]() -> std::string {
            const std::string text = name != word       ? word.substr(name.size() + 1)
                                     : index + 1 < argc ? argv[++index]
                                                        : "";
            if (text.empty()) throw InputError(name + " needs a value");
            return text;
        };
        if (word == "--help" || word == "-h") {
            options.action = Options::Action::kHelp;
            break;
        } else if (word == "--list-backends") {
            options.action = Options::Action::kListBackends;
        } else if (word == "--self-test") {
            options.action = Options::Action::kSelfTest;
        } else if (word == "--load-only") {
            options.load_only = true;
        } else if (word == "--start-up") {
            options.start_up = true;
        } else if (name == "--backends") {
            options.backends = Words(name, value());
        } else if (name == "--input") {
            options.inputs.push_back(value());
        } else if (name == "--output-dir") {
            options.output_dir = value();
        } else if (name == "--threads") {
            options.threads = Number(name, value(), 1, kMostThreads);
        } else if (name == "--repeat") {
            options.repeat = Number(name, value(), 1, kMostOfAnything);
        } else if (name == "--samples") {
            options.samples = Number(name, value(), 1, kMostOfAnything);
        } else if (name == "--place") {
            for (const std::string& pin : Words(name, value())) options.pins.push_back(Pin(pin));
        } else if (name == "--report") {
            options.report = value();
        } else if (word[0] == '-') {
            throw InputError("unknown option " + word + "; see --help");
        } else if (options.model.empty()) {
            options.model = word;
        } else {
            throw InputError("one model at a time; an input file is given as --input " + word);
        }
    }
    if (options.repeat > 1 && options.samples > 1) {
        throw InputError("--repeat and --samples both set the number of inferences; give one");
    }
    return options;
}

}  // namespace armnn_run
