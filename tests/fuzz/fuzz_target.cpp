#include "tests/fuzz/fuzz_target.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include "base/error.hpp"

std::string npusim::file_holding(std::string_view bytes) {
  static const int file = memfd_create("input", 0);
  require(
      ftruncate(file, 0) == 0 && pwrite(file, bytes.data(), bytes.size(), 0) == std::ssize(bytes),
      "the input is saved");
  return "/proc/self/fd/" + std::to_string(file);
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  try {
    npusim::fuzz({reinterpret_cast<const char*>(data), size});
  } catch (const npusim::Error& refusal) {
    npusim::require(*refusal.what() != 0, "a refusal has a message");
  }
  return 0;
}
