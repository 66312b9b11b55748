// Uploads matrices, transposes them on the chip and downloads them: on one stream, then on two.
#include <cstdint>
#include <cstdio>
#include <numeric>
#include <vector>

#include "host_rt/executor.hpp"
#include "host_rt/transfer.hpp"

using namespace npusim;

namespace {

constexpr std::int64_t side = 512;
constexpr std::size_t matrices = 8;

Tensor counting_matrix(std::int32_t first) {
  std::vector<std::int32_t> values(side * side);
  std::iota(values.begin(), values.end(), first);
  return Tensor::on_host({.dtype = DType::int32, .shape = {side, side}}, values);
}

bool is_transposed(const Tensor& result, std::int32_t first) {
  const auto values = result.values<std::int32_t>();
  for (std::int64_t i = 0; i < side * side; ++i) {
    if (values[i] != first + i % side * side + i / side) return false;
  }
  return true;
}

// Only queues work. The result is ready once the stream is.
Tensor transpose_on_chip(Runtime& runtime, const Stream& stream, const Tensor& matrix) {
  const Tensor source = upload(stream, {matrix}).front();
  const Tensor view = source.with_view({.shape = {side, side}, .strides = {1, side}});

  Executor executor(runtime);
  const Tensor dense = executor.keep(executor.contiguous(view, find_planner("cann")));
  executor.launch(stream);

  return download(stream, {dense}).front();
}

// Simulated microseconds for all matrices.
double run(Runtime& runtime, const std::vector<Stream>& streams) {
  runtime.reset();
  std::vector<Tensor> results;
  results.reserve(matrices);
  for (std::size_t i = 0; i < matrices; ++i) {
    results.push_back(transpose_on_chip(runtime, streams[i % streams.size()], counting_matrix(i)));
  }
  runtime.synchronize();
  for (std::size_t i = 0; i < matrices; ++i) {
    if (!is_transposed(results[i], i)) fail("matrix {} came back wrong", i);
  }
  return runtime.chip().to_us(runtime.now());
}

}  // namespace

int main() try {
  Runtime runtime(load_chip("910b2"));
  const double one = run(runtime, {runtime.stream()});
  const double two = run(runtime, {runtime.stream(), runtime.create_stream()});
  std::printf("one stream:  %.0f us\ntwo streams: %.0f us, %.2fx as fast\n", one, two, one / two);
} catch (const Error& error) {
  std::fprintf(stderr, "error %d: %s\n", static_cast<int>(error.code()), error.what());
  return 1;
}
