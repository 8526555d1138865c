// The JSON file of `--report`. It is rewritten after each step, so a crash leaves what was known.
#pragma once

#include <armnn/INetwork.hpp>
#include <string>
#include <vector>

namespace armnn_run {

class Report {
public:
    // With an empty path the report does nothing, and costs nothing.
    explicit Report(std::string path);

    void Parsed(const armnn::INetwork& network);
    void Optimized(const armnn::IOptimizedNetwork& network,
                   const std::vector<std::string>& messages);
    void Timed(const std::vector<double>& times_ms);
    void Finished(double first_ms, double median_ms);

private:
    void Add(const char* key, const std::string& json);

    std::string path_;
    std::string members_ = "\"schema_version\":1";
};

}  // namespace armnn_run
