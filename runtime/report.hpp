// The JSON file of `--report`. It is rewritten after each step, so a crash leaves what was known.
#pragma once

#include <string>
#include <vector>

#include "model/network.hpp"

namespace armnn_run {

class Report final : public armnn_deploy::detail::Observer {
public:
    // With an empty path the report does nothing, and costs nothing.
    explicit Report(std::string path);

    void Parsed(const armnn::INetwork& network) override;
    void Optimized(const armnn::IOptimizedNetwork& network,
                   const std::vector<std::string>& messages) override;
    void Timed(const std::vector<double>& times_ms);
    void Finished(double first_ms, double median_ms);

private:
    void Write() const;

    std::string path_;
    unsigned networks_ = 0;
    std::string parsed_, layers_, messages_;  // the items of three arrays
    std::string results_;                     // further members
};

}  // namespace armnn_run
