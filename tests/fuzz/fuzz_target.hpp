// What the fuzz targets share. A parser may refuse its input with an Error; anything else that it
// throws, and any broken promise, is a finding.
#pragma once

#include <cstddef>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>

namespace npusim {

// Each target defines this.
void fuzz(std::string_view input);

// The path of a file that holds these bytes, until the next call.
std::string file_holding(std::string_view bytes);

inline void require(bool holds, const char* promise) {
  if (!holds) throw std::logic_error(promise);
}

}  // namespace npusim
