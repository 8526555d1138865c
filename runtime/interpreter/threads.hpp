// The program has one pool of threads, ACL's, on which TFLite's matrix products run too.
#pragma once

namespace armnn_deploy::detail {

// Sizes the pool, unless `wanted` is 0. Returns how many threads TFLite may use.
int UseThreads(unsigned wanted);

}  // namespace armnn_deploy::detail
