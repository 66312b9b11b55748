#include "npu_model/control/dispatcher.hpp"

#include <algorithm>

#include "npu_model/control/deadlock_report.hpp"

namespace npusim {

using isa::CoreKind;

void Dispatcher::reset() {
  for (AiCore* core : cores_) core->reset();
  for (Kernel& kernel : kernels_) kernel.left = 0;
  blocks_left_ = 0;
}

void Dispatcher::find_programs(Kernel& kernel) const {
  for (const CoreKind kind : {CoreKind::vector, CoreKind::cube}) {
    const abi::ProgramId id =
        kind == CoreKind::cube ? kernel.task->cube_program : kernel.task->vector_program;
    if (id == abi::ProgramId{}) continue;
    const auto found = programs_.find(id);
    if (found == programs_.end() || found->second->kind != kind) {
      fail("no program {} is loaded for {} cores", static_cast<std::uint32_t>(id),
           isa::core_kind_name(kind));
    }
    kernel.programs[static_cast<std::size_t>(kind)] = found->second;
    kernel.record->name = found->second->name;
  }
}

void Dispatcher::latch(const abi::TaskDescriptor& task, TaskRecord& record) {
  const Chip& chip = environment_.chip;
  Kernel& kernel = kernels_[record.stream] = {&task, &record};
  find_programs(kernel);
  const auto& [vector, cube] = kernel.programs;
  if (!vector && !cube) fail("the kernel task names no program");
  if (task.blocks < 1 || task.blocks > abi::max_blocks) {
    fail("kernel {} has {} blocks; 1 to {} are allowed", record.name, task.blocks, abi::max_blocks);
  }
  if (vector && cube && task.vector_ratio != 1 && task.vector_ratio != 2) {
    fail("a mixed launch has 1 or 2 vector cores for each cube core, not {}", task.vector_ratio);
  }
  if (cube && (chip.cube_cores == 0 || (vector && chip.vector_cores < task.vector_ratio))) {
    fail(ErrorCode::not_supported, "{} lacks the cores that kernel {} needs", chip.name,
         record.name);
  }
  record.blocks = task.blocks | (vector && cube ? task.vector_ratio << 16 : 0);
  if (const Allocation* buffer = environment_.memory.find(task.arguments)) {
    kernel.arguments = {raw(buffer->base()), raw(buffer->base() + buffer->bytes())};
  }
  kernel.places.assign(cores_.size(), -1);
  // The cores keep pointers to their counters.
  record.cores.reserve(std::min<std::size_t>(cores_.size(), task.blocks * (1 + kernel.ratio())));
  blocks_left_ += kernel.left = task.blocks;
}

std::vector<AiCore*> Dispatcher::cores_for(const Kernel& kernel, std::int64_t index) const {
  const Chip& chip = environment_.chip;
  if (!kernel.runs_on(CoreKind::cube)) {
    return index < chip.vector_cores ? std::vector{cores_[index]} : std::vector<AiCore*>();
  }
  const std::int64_t ratio = kernel.ratio();
  if (index >= chip.cube_cores || (ratio > 0 && 2 * index + ratio > chip.vector_cores)) return {};
  std::vector group{cores_[chip.vector_cores + index]};
  for (std::int64_t place = 0; place < ratio; ++place) group.push_back(cores_[2 * index + place]);
  return group;
}

void Dispatcher::launch(std::uint32_t stream, std::uint32_t core) {
  Kernel& kernel = kernels_[stream];
  if (kernel.left == 0) {
    throw processor_.fault(
        fmt::format("launched a block for stream {}, which has none left to launch", stream));
  }
  const std::vector<AiCore*> cores = cores_for(kernel, core);
  if (cores.empty() || std::ranges::any_of(cores, &AiCore::launch)) {
    const char* place = kernel.ratio() > 0               ? "group"
                        : kernel.runs_on(CoreKind::cube) ? "cube core"
                                                         : "vector core";
    throw processor_.fault(fmt::format("launched kernel {} of stream {} on {} {}, which {}",
                                       kernel.record->name, stream, place, core,
                                       cores.empty() ? "does not exist" : "is busy"));
  }
  const std::int64_t block = kernel.task->blocks - kernel.left--;
  --blocks_left_;
  run(kernel, *cores.front(), block);
  for (std::int64_t place = 0; place < kernel.ratio(); ++place) {
    run(kernel, *cores[place + 1], block * kernel.ratio() + place);
  }
}

void Dispatcher::run(Kernel& kernel, AiCore& core, std::int64_t block) {
  const CoreId& id = core.id();
  TaskRecord& record = *kernel.record;
  const abi::TaskDescriptor& task = *kernel.task;
  if (kernel.places[id.number] < 0) {
    kernel.places[id.number] = static_cast<int>(record.cores.size());
    record.cores.push_back({.kind = id.kind, .index = id.index});
  }
  const std::int64_t ratio = kernel.ratio();
  const std::int64_t count = task.blocks * (id.kind == CoreKind::vector && ratio > 0 ? ratio : 1);
  const Chip& chip = environment_.chip;
  const Cycles dispatched = processor_.spend(
      {"dispatch", chip.cycles_in_ns(chip.firmware_dispatch_ns), record.stream, id, block});
  ++kernel.at_work;
  core.run({.task = &record,
            .program = kernel.programs[static_cast<std::size_t>(id.kind)].get(),
            .program_id = id.kind == CoreKind::cube ? task.cube_program : task.vector_program,
            .block = {id.kind, block, count, task.arguments, task.constant_bytes > 0},
            .arguments = kernel.arguments,
            .constants = {raw(task.constants), raw(task.constants) + task.constant_bytes},
            .vector_ratio = ratio,
            .dispatched = dispatched,
            .counters = &record.cores[kernel.places[id.number]]});
}

std::uint64_t Dispatcher::free_cores(CoreKind kind, std::uint32_t word) const {
  const std::int64_t vector_cores = environment_.chip.vector_cores;
  const std::span all(cores_);
  const auto cores = kind == CoreKind::cube ? all.subspan(vector_cores) : all.first(vector_cores);
  std::uint64_t bits = 0;
  for (std::size_t bit = 0, index = word * 64ULL; bit < 64 && index < cores.size();
       ++bit, ++index) {
    if (cores[index]->launch() == nullptr) bits |= std::uint64_t{1} << bit;
  }
  return bits;
}

bool Dispatcher::could_launch(std::uint32_t stream) const {
  const Kernel& kernel = kernels_[stream];
  for (std::int64_t index = 0; kernel.left > 0; ++index) {
    const std::vector<AiCore*> cores = cores_for(kernel, index);
    if (cores.empty()) break;
    if (std::ranges::none_of(cores, &AiCore::launch)) return true;
  }
  return false;
}

std::optional<std::pair<std::uint32_t, Error>> Dispatcher::deadlock() const {
  const auto stuck = std::ranges::find_if(cores_, &AiCore::launch);
  if (stuck == cores_.end()) return std::nullopt;
  return std::pair((*stuck)->launch()->task->stream, deadlock_report(**stuck, cores_));
}

void Dispatcher::block_finished(const BlockLaunch& launch) {
  const std::uint32_t stream = launch.task->stream;
  Kernel& kernel = kernels_[stream];
  kernel.work += environment_.clock.now() - launch.dispatched;
  if (--kernel.at_work == 0 && kernel.left == 0) return listener_.task_ended(stream, kernel.work);
  if (blocks_left_ > 0) processor_.interrupt();
}

void Dispatcher::block_failed(const BlockLaunch& launch, const Error& fault) {
  listener_.task_failed(launch.task->stream, fault);
}

}  // namespace npusim
