// A fixture that holds the device, and moves words to and from it.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <numeric>
#include <vector>

#include "acl/acl.h"

// The vendor's codes are written as numbers, so that the header's are tested too.
#define EXPECT_OK(call) EXPECT_EQ(call, 0)

using Words = std::vector<int32_t>;

inline Words counting(size_t count, int32_t first = 0) {
  Words words(count);
  std::iota(words.begin(), words.end(), first);
  return words;
}

class WithDevice : public ::testing::Test {
 protected:
  void SetUp() override {
    EXPECT_OK(aclrtSetDevice(0));
    EXPECT_OK(aclrtCreateStream(&stream_));
  }
  void TearDown() override {
    EXPECT_OK(aclrtDestroyStream(stream_));
    for (void* pointer : allocated_) EXPECT_OK(aclrtFree(pointer));
    EXPECT_OK(aclrtResetDevice(0));
  }

  int32_t* allocate(size_t bytes) {
    EXPECT_OK(aclrtMalloc(&allocated_.emplace_back(), bytes, ACL_MEM_MALLOC_HUGE_FIRST));
    return static_cast<int32_t*>(allocated_.back());
  }
  int32_t* upload(const Words& words) {
    const size_t bytes = 4 * words.size();
    int32_t* pointer = allocate(bytes);
    EXPECT_OK(aclrtMemcpy(pointer, bytes, words.data(), bytes, ACL_MEMCPY_HOST_TO_DEVICE));
    return pointer;
  }
  template <class T = int32_t>
  std::vector<T> download(const void* pointer, size_t count) {
    std::vector<T> values(count);
    const size_t bytes = count * sizeof(T);
    EXPECT_OK(aclrtMemcpy(values.data(), bytes, pointer, bytes, ACL_MEMCPY_DEVICE_TO_HOST));
    return values;
  }

  aclrtStream stream_ = nullptr;
  std::vector<void*> allocated_;
};
