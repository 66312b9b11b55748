// Threads race through the registry, under ThreadSanitizer.
#include <gtest/gtest.h>

#include <array>
#include <latch>
#include <thread>

#include "host_rt/registry.hpp"

namespace npusim {
namespace {

constexpr std::size_t racers = 8;

DeviceBinary one_function() {
  return {.functions = {{"f", 7, [](isa::Core&) {}}}};
}

BinaryHandle race_for(const std::string& stub) {
  const BinaryHandle shared = register_by_name(stub, one_function(), "f");
  const BinaryHandle own = register_by_handle(one_function());
  EXPECT_NE(find_code(stub, 0).binary, find_code(own, 7).binary);
  unregister_binary(own);
  return shared;
}

TEST(RegistryRace, AStubNameIsRegisteredOnce) {
  for (std::size_t round = 0; round < 50; ++round) {
    std::array<BinaryHandle, racers> handles{};
    std::latch start(racers);
    {
      std::vector<std::jthread> threads;
      threads.reserve(racers);
      for (BinaryHandle& handle : handles) {
        threads.emplace_back([&] {
          start.arrive_and_wait();
          handle = race_for("stub" + std::to_string(round));
        });
      }
    }
    for (const BinaryHandle handle : handles) EXPECT_EQ(handle, handles.front());
    EXPECT_EQ(registered_binaries().size(), round + 1);
  }
}

}  // namespace
}  // namespace npusim
