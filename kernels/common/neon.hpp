// NEON's intrinsics, and the few operations that each architecture spells in its own way.
#pragma once

#if defined(__aarch64__)
#include "aarch64/neon.hpp"
#else
#include "armv7/neon.hpp"
#endif
