#include "testbench/workload/npy.hpp"

#include "tests/fuzz/fuzz_target.hpp"

// The first byte picks the type that the case asks for, and the rest is the file.
void npusim::fuzz(std::string_view input) {
  if (input.empty()) return;
  const DType dtype = all_dtypes()[static_cast<unsigned char>(input[0]) % all_dtypes().size()];
  input.remove_prefix(1);
  NpyReader reader(file_holding(input), dtype);
  require(byte_size(reader.shape(), dtype) <= std::ssize(input), "the elements are in the file");
  std::vector<std::byte> bytes(byte_size(reader.shape(), dtype));
  reader.read(0, bytes);
}
