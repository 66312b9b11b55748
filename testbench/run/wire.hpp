// Jobs and results as bytes, between two processes of the same build.
#pragma once

#include <string>
#include <string_view>

#include "testbench/run/batch.hpp"

namespace npusim {

std::string encode(const Job& job);
std::string encode(const Result& result);

// These throw if the bytes end early.
Job decode_job(std::string_view bytes);
Result decode_result(std::string_view bytes);

}  // namespace npusim
