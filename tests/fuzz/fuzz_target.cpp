#include "tests/fuzz/fuzz_target.hpp"

#include "base/error.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  try {
    npusim::fuzz({reinterpret_cast<const char*>(data), size});
  } catch (const npusim::Error& refusal) {
    npusim::require(*refusal.what() != 0, "a refusal has a message");
  }
  return 0;
}
