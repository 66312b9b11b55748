// NumPy's .npy files, read and written in pieces so that their size costs no memory.
#pragma once

#include <cstddef>
#include <cstdint>
#include <fstream>
#include <span>
#include <string>
#include <string_view>

#include "base/shape.hpp"

namespace npusim {

// The bytes that start a file; the elements follow, in row-major order. Types that NumPy lacks are
// declared as unsigned integers of their size.
std::string npy_header(DType dtype, const Dims& shape);

inline constexpr std::string_view npy_magic = "\x93NUMPY";

// An array that the user saved. Errors name the file.
class NpyReader {
 public:
  // Throws unless the file is whole and holds `dtype`, or unsigned integers or raw bytes of its
  // size.
  NpyReader(const std::string& path, DType dtype) : NpyReader(path, dtype, path) {}
  NpyReader(const std::string& path, DType dtype, std::string name);

  const Dims& shape() const { return shape_; }
  std::int64_t elements() const { return element_count(shape_); }

  // Fills `bytes` with whole elements from `first_element` on, in row-major order and in this
  // machine's byte order, however the file keeps them.
  void read(std::int64_t first_element, std::span<std::byte> bytes);

 private:
  void read_stored(std::int64_t first_element, std::span<std::byte> bytes);

  std::string name_;
  std::ifstream file_;
  Dims shape_;
  std::int64_t data_start_ = 0;
  std::int64_t element_bytes_ = 0;
  std::int64_t swap_bytes_ = 0;  // the width of a big-endian file's words, or 0
  bool fortran_order_ = false;
  std::vector<std::byte> column_major_;  // the whole array, if it was saved in Fortran order
};

}  // namespace npusim
