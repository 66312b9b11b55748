// An argument that host and kernel share.
#pragma once

#include <cstdint>

struct Range {
  int32_t first;
  int32_t step;
};
