// Jobs and results as bytes, between two processes of the same build.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "testbench/run/batch.hpp"

namespace npusim {

struct NumberedJob {
  std::size_t index = 0;
  Job job;
};

std::string encode(const NumberedJob& job);
std::string encode(const Result& result);

// These throw if the bytes end early.
NumberedJob decode_job(std::string_view bytes);
Result decode_result(std::string_view bytes);

}  // namespace npusim
