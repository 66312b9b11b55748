// The host's side of the input programs. It needs no kernel header.
#pragma once

#include <cstdint>
#include <cstdio>
#include <string>
#include <vector>

#include "acl/acl.h"

inline uint8_t* allocate(size_t bytes) {
  [[maybe_unused]] static const bool started = aclInit(nullptr) + aclrtSetDevice(0) == 0;
  void* pointer = nullptr;
  aclrtMalloc(&pointer, bytes, ACL_MEM_MALLOC_HUGE_FIRST);
  return static_cast<uint8_t*>(pointer);
}

inline uint8_t* zeros(size_t bytes) {
  uint8_t* pointer = allocate(bytes);
  aclrtMemset(pointer, bytes, 0, bytes);
  return pointer;
}

// Waits for the device, and prints its status and some words of its memory.
inline void print_words(const uint8_t* pointer, size_t count) {
  std::vector<int32_t> words(count);
  std::printf("%d:", aclrtSynchronizeDevice());
  aclrtMemcpy(words.data(), 4 * count, pointer, 4 * count, ACL_MEMCPY_DEVICE_TO_HOST);
  for (const int32_t word : words) std::printf(" %d", word);
  std::printf("\n");
}
