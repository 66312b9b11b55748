// The npusim program with a Transpose of our own, for matrices of 2-byte elements whose sides are
// multiples of 64. Every other shape goes to the stock kernel's variants.
#include <algorithm>
#include <cstdint>
#include <span>

#include "host_rt/kernel_table.hpp"
#include "testbench/cli/command_line.hpp"

using namespace npusim;
using isa::Pipe;

namespace {

constexpr std::uint64_t my_key = 1000;
constexpr std::int64_t side = 64;  // of a tile
constexpr std::int64_t row_bytes = side * 2;
constexpr std::int64_t tile_bytes = side * row_bytes;
constexpr int buffers = 2;  // one fills while the other drains

// What the host tells the device.
struct Matrix {
  std::int64_t rows, columns;
};

bool is_ours(const TilingRequest& request) {
  const auto& op = std::get<op::Transpose>(request.op);
  return op.perm == Dims{1, 0} && element_bytes(request.dtype) == 2 && op.input[0] % side == 0 &&
         op.input[1] % side == 0 && request.chip.usable_ub_bytes() >= 2 * buffers * tile_bytes;
}

Tiling tile(const TilingRequest& request) {
  const Dims& shape = std::get<op::Transpose>(request.op).input;
  const Matrix matrix{shape[0], shape[1]};
  const auto bytes = std::as_bytes(std::span(&matrix, 1));
  return {.key = my_key,
          .blocks = std::min(request.cores, element_count(shape) / (side * side)),
          .data = {bytes.begin(), bytes.end()},
          .strategy = "my 64x64 tiles",
          .tile_shape = {side, side}};
}

// Each instruction turns a strip of 16 rows into 16 columns, 16x16 elements a repeat.
void transpose_tile(isa::Core& core, isa::LocalAddress out, isa::LocalAddress in) {
  for (int strip = 0; strip < side / 16; ++strip) {
    isa::TransposeBlocks turn{.repeats = side / 16,
                              .dst_repeat_stride = 16 * row_bytes / isa::block_bytes,
                              .src_repeat_stride = 1};
    for (int i = 0; i < 16; ++i) {
      turn.src[i] = in + (strip * 16 + i) * row_bytes;
      turn.dst[i] = out + i * row_bytes + strip * isa::block_bytes;
    }
    core.issue(turn);
  }
}

// The rows of one tile, in a matrix of `width` elements.
isa::Bursts tile_rows(std::int64_t width) {
  return {.count = side, .bytes = row_bytes, .gm_gap_bytes = width * 2 - row_bytes};
}

void transpose(isa::Core& core) {
  const DeviceAddress input = core.argument(0);
  const DeviceAddress output = core.argument(1);
  const auto [rows, columns] = core.read<Matrix>(core.argument(2));
  core.scalar_work(200);  // set-up

  for (int id = 0; id < buffers; ++id) {  // all buffers start free
    core.set_flag(Pipe::vector, Pipe::mte2, id);
    core.set_flag(Pipe::mte3, Pipe::vector, id);
  }
  int id = 0;
  const std::int64_t tiles = rows * columns / (side * side);
  for (auto n = core.block().index; n < tiles; n += core.block().count, id = (id + 1) % buffers) {
    const std::int64_t row = n / (columns / side) * side;
    const std::int64_t column = n % (columns / side) * side;
    const isa::LocalAddress in = 2 * id * tile_bytes;
    const isa::LocalAddress out = in + tile_bytes;
    core.scalar_work(20);  // those addresses

    core.wait_flag(Pipe::vector, Pipe::mte2, id);
    core.issue(isa::Load{in, input + (row * columns + column) * 2, tile_rows(columns)});
    core.set_flag(Pipe::mte2, Pipe::vector, id);

    core.wait_flag(Pipe::mte2, Pipe::vector, id);
    core.wait_flag(Pipe::mte3, Pipe::vector, id);
    transpose_tile(core, out, in);
    core.set_flag(Pipe::vector, Pipe::mte2, id);
    core.set_flag(Pipe::vector, Pipe::mte3, id);

    core.wait_flag(Pipe::vector, Pipe::mte3, id);
    core.issue(isa::Store{output + (column * rows + row) * 2, out, tile_rows(rows)});
    core.set_flag(Pipe::mte3, Pipe::vector, id);
  }
  for (id = 0; id < buffers; ++id) {  // no flag may stay set
    core.wait_flag(Pipe::vector, Pipe::mte2, id);
    core.wait_flag(Pipe::mte3, Pipe::vector, id);
  }
}

}  // namespace

int main(int argc, char** argv) {
  Kernel kernel = *std::ranges::find(stock_kernels(), "Transpose", &Kernel::name);
  kernel.variants.push_back({.key = my_key, .vector = transpose});
  kernel.tile = [stock = kernel.tile](const TilingRequest& request) {
    return is_ours(request) ? tile(request) : stock(request);
  };
  register_kernel(kernel);
  return run_command_line(argc, argv);
}
