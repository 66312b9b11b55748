// What compiled kernels call in npusim's library. Everything goes by value, since the compiler
// would report each store to a struct whose address is taken.
#pragma once

#include <cstdint>

namespace npusim::ascendc {

// The values are the vendor's.
enum class Type : std::uint8_t {
  float32 = 0,
  float16 = 1,
  int8 = 2,
  int32 = 3,
  uint8 = 4,
  int16 = 6,
  uint16 = 7,
  uint32 = 8,
  int64 = 9,
  uint64 = 10,
  bfloat16 = 27,
  int4 = 29,
};

// The values are those of isa::Pipe.
enum class Unit : std::uint8_t { scalar, mte2, vector, mte3, all = 7, none };

struct Route {
  Unit from = Unit::none;
  Unit to = Unit::none;
};

// A pointer into the unified buffer is this plus the offset.
inline constexpr std::uint64_t ub_window = std::uint64_t{1} << 42;

// ---- Launches, which the host runtime carries out ----

struct KernelLaunch {
  const char* name;
  void (*entry)(void* arguments);
  const void* arguments;
  std::uint64_t argument_bytes;
  std::uint64_t blocks;
  void* stream;
  bool auto_sync;
};
std::uint32_t launch_kernel(KernelLaunch launch) noexcept;

// One compiled form of an operator project's kernel.
struct OperatorEntry {
  const char* op;
  std::uint32_t combination;  // of types
  bool is_template;           // then it serves only this tiling key
  std::uint64_t key;
  bool auto_sync;
  void (*entry)(std::uint8_t* const* operands, std::uint8_t* workspace, std::uint8_t* tiling);
};
bool add_operator_entry(OperatorEntry entry) noexcept;

// ---- The scalar unit ----

enum class Register : std::uint8_t { ticks, workspace, pipe };
std::uint64_t read_register(Register which) noexcept;

bool is_tiling_key(std::uint64_t key) noexcept;

enum class Setting : std::uint8_t {
  mask,         // the low and the high word
  mask_counts,  // whether the mask is a count
  pad_value,    // its bits
  cast_scale,   // the bits of a float
  atomic,       // a Function and a Type
  atomic_type,  // a Type
  atomic_none,
  workspace,
};
void set(Setting which, std::uint64_t first, std::uint64_t second = 0) noexcept;

// Addresses are in device memory, or from ub_window on.
std::uint64_t read_scalar(std::uint64_t address, std::uint32_t bytes,
                          std::uint32_t buffer = 0) noexcept;
void write_scalar(std::uint64_t address, std::uint32_t bytes, std::uint64_t bits,
                  std::uint32_t buffer = 0) noexcept;
// Synchronises as for a write, for an access that then goes through a reference.
void reach_scalar(std::uint64_t address, std::uint32_t bytes, std::uint32_t buffer = 0) noexcept;
void read_tiling(void* to, std::uint64_t address, std::uint64_t bytes) noexcept;
void clean_cache(std::uint64_t address, bool all_lines) noexcept;

void assert_true(bool holds, const char* condition) noexcept;
void print_elements(std::uint64_t address, Type type, std::uint32_t count,
                    std::uint32_t label) noexcept;
void trap() noexcept;

// ---- Flags and barriers ----

void set_event(Route route, std::int32_t id) noexcept;
void wait_event(Route route, std::int32_t id) noexcept;
std::int32_t find_event(Route route, bool takes) noexcept;
void release_event(Route route, std::int32_t id) noexcept;
void barrier(Unit unit) noexcept;
void meet_by_hardware() noexcept;
void meet_in_memory(std::uint64_t slots, std::int64_t cores) noexcept;
void signal_cores(std::uint8_t mode, Unit unit, std::uint16_t id) noexcept;
void await_cores(std::uint16_t id) noexcept;

// ---- Buffers and queues. Numbers count from 1 ----

struct Piece {
  std::uint32_t address = 0xffffffe0;  // nowhere
  std::uint32_t bytes = 0;
  std::uint32_t buffer = 0;
};

std::uint32_t open_pipe(void* object) noexcept;
void empty_pipe(std::uint32_t pipe, bool drains) noexcept;
std::uint32_t add_queue(std::uint32_t pipe, std::uint32_t buffers, std::uint64_t bytes,
                        std::int32_t depth) noexcept;
Piece whole_buffer(std::uint32_t queue) noexcept;
Piece allocate_buffer(std::uint32_t queue) noexcept;
void enqueue(std::uint32_t queue, std::uint32_t buffer, Route route) noexcept;
// With a depth of 0, the buffer is named.
Piece dequeue(std::uint32_t queue, std::uint32_t buffer) noexcept;
void free_buffer(std::uint32_t buffer, Route route) noexcept;
void await_freed_buffers(std::uint32_t queue) noexcept;
enum class Holding : std::uint8_t { queued, vacant_places, free_buffers };
std::int32_t count_in_queue(std::uint32_t queue, Holding what) noexcept;

// ---- Moves ----

struct Bypass {
  bool in_loads = false;
  bool in_stores = false;
};

struct Move {
  enum class Way : std::uint8_t { load, store, within };
  enum class Fill : std::uint8_t { given, register_value };
  Way way;
  std::uint64_t dst;
  std::uint64_t src;
  std::uint32_t element_bytes;
  bool bypasses_l2;
  // Without this, the next three count blocks. With it, bytes, except a gap in the buffer.
  bool unaligned;
  std::uint32_t length;
  std::uint32_t src_gap;
  std::uint32_t dst_gap;
  std::uint32_t count;
  std::uint32_t buffer;  // that it fills, or that it stores from
  std::uint32_t left_elements = 0;
  std::uint32_t right_elements = 0;
  Fill fill = Fill::given;
  std::uint64_t fill_bits = 0;
  std::uint8_t dropped_bytes = 0;  // as a count is rounded down
};
void move(Move call) noexcept;
void fill_memory(std::uint64_t address, std::uint64_t count, std::uint32_t element_bytes,
                 std::uint64_t bits) noexcept;

// ---- Vector calls ----

enum class Function : std::uint8_t {
  add,
  subtract,
  multiply,
  divide,
  maximum,
  minimum,
  bit_and,
  bit_or,
  shift_left,
  shift_right,
  leaky_relu,
  absolute,
  exponential,
  logarithm,
  square_root,
  reciprocal,
  reciprocal_square_root,
  bit_not,
  add_product,    // to the destination
  scale_and_add,  // the destination
  copy,
  duplicate,
  index,
  cast,
  compare,
  select,
};

struct Mask {
  enum class Form : std::uint8_t { count, leading, bits, from_register };
  Form form = Form::count;
  std::uint64_t low = 0;  // or the count, or the leading lanes
  std::uint64_t high = 0;
  std::uint32_t repeats = 0;
};

struct Place {
  std::uint32_t address = 0;
  std::uint32_t block_stride = 1;
  std::uint32_t repeat_stride = 8;
  std::uint32_t buffer = 0;  // of a destination that comes from a TPipe
};

struct VectorCall {
  const char* name;
  Function function;
  Type to;
  Type from;
  Mask mask;
  Place dst;
  Place left = {};
  Place right = {};
  bool takes_number = false;  // in place of `right`
  std::uint64_t number = 0;   // its bits, as a `from`
  std::uint8_t mode = 0;      // a RoundMode, CMPMODE or SELMODE
  std::uint32_t bits = 0;     // the address of Select's
};
void compute(VectorCall call) noexcept;

struct Reduction {
  const char* name;
  Function function;
  Type type;
  Mask mask;
  std::uint32_t dst;
  Place src;
  std::uint8_t group;  // an isa::Reduce::Group
  std::uint8_t gives;  // a ReduceOrder
  std::uint32_t dst_repeat_stride;
};
void reduce(Reduction call) noexcept;
// To one result, by way of the scratch.
void reduce_all(Reduction call, std::uint32_t scratch) noexcept;

struct Selection {
  std::uint32_t element_bytes;
  std::uint32_t dst;
  Place src;
  std::uint32_t repeats;
  bool counts;
  std::uint32_t count;
  std::uint32_t fixed_pattern;  // or 0, for the one at `pattern`
  Place pattern;
};
std::uint64_t gather_masked(Selection call) noexcept;
void gather(std::uint32_t element_bytes, Place dst, Piece src, std::uint32_t offsets,
            Mask mask) noexcept;
void broadcast_blocks(std::uint32_t element_bytes, Place dst, std::uint32_t src,
                      std::uint32_t repeats) noexcept;
void transpose_tile(std::uint32_t element_bytes, std::uint32_t dst, std::uint32_t src) noexcept;

struct BlockLists {
  enum class Form : std::uint8_t { pieces, pointers, in_buffer };
  Form form;
  std::uint64_t dst;  // where the sixteen entries are
  std::uint64_t src;
  std::uint32_t element_bytes;
  std::uint32_t repeats;
  std::uint32_t dst_repeat_stride;
  std::uint32_t src_repeat_stride;
  bool dst_high_half;
  bool src_high_half;
};
void transpose_blocks(BlockLists call) noexcept;

}  // namespace npusim::ascendc
