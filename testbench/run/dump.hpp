// Writes cases' operands as .npy files, to a folder that holds those of one run.
#pragma once

#include <cstdint>
#include <string>

#include "base/locked_file.hpp"
#include "base/shape.hpp"
#include "npu_model/device_memory.hpp"

namespace npusim {

// Whether a dump could make a file of this name.
bool is_dump_file_name(std::string_view name);

// Makes the folder, keeps other runs out of it while the returned file stays open, and removes what
// an earlier dump wrote. Throws, and removes nothing, if any other file has the name of a dump's.
[[nodiscard]] LockedFile claim_dump_folder(const std::string& folder);

// The folder must be claimed. Writes FOLDER/INDEX.PART.npy piece by piece, from the bytes that
// `read` gives.
void dump_array(const std::string& folder, std::int64_t index, std::string_view part, DType dtype,
                const Dims& shape, const Fill& read);

}  // namespace npusim
