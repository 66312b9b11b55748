#include "testbench/programs/cc/kernel_source.hpp"

#include "tests/fuzz/fuzz_target.hpp"

void npusim::fuzz(std::string_view input) {
  // The preprocessor starts its output so, and drops zero bytes.
  std::string source = "# 0 \"a.asc\"\n# 1 \"a.asc\"\n" + std::string(input);
  std::erase(source, '\0');
  cc::has_device_code(source);
  const bool auto_sync = input.size() % 2 == 0;
  for (const cc::NamedKernel& kernel :
       cc::translate(source, auto_sync, /*adds_launchers=*/true).kernels) {
    require(cc::launch_header(kernel).find(kernel.name) != std::string::npos,
            "a kernel's header declares it");
  }
}
