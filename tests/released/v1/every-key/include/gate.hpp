#pragma once

constexpr int kFromIncludeDirs = 2;
