// Writes a case's operands as .npy files.
#pragma once

#include <cstdint>
#include <string>

#include "base/shape.hpp"
#include "npu_model/device_memory.hpp"

namespace npusim {

// Makes the folder, and those above it, unless they exist.
void make_dump_folder(const std::string& folder);

// Writes FOLDER/INDEX.PART.npy piece by piece, from the bytes that `read` gives.
void dump_array(const std::string& folder, std::int64_t index, std::string_view part, DType dtype,
                const Dims& shape, const Fill& read);

}  // namespace npusim
