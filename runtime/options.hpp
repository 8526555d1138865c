// The command line.
#pragma once

#include <string>
#include <utility>
#include <vector>

namespace armnn_run {

struct Options {
    enum class Action { kRunModel, kListBackends, kSelfTest, kHelp };

    Action action = Action::kRunModel;
    std::string model;
    std::vector<std::string> backends;
    std::vector<std::string> inputs;
    std::vector<std::pair<unsigned, std::string>> pins;
    std::string output_dir;
    std::string report;
    unsigned threads = 0;  // one for each core
    unsigned repeat = 1;
    unsigned samples = 1;
    bool load_only = false;
    bool start_up = false;
};

extern const char kUsage[];

Options ParseOptions(int argc, char** argv);

}  // namespace armnn_run
