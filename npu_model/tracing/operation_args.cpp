#include "npu_model/tracing/operation_args.hpp"

#include <fmt/format.h>

#include "base/overloaded.hpp"

namespace npusim {
namespace {

std::string source_line(const std::source_location& where) {
  const std::string_view path = where.file_name();
  return fmt::format("{}:{}", path.substr(path.rfind('/') + 1), where.line());
}

}  // namespace

OperationArgs::OperationArgs(const Operation& operation)
    : description_(isa::describe(operation.instruction)),
      source_(source_line(operation.where)),
      args_{{"instruction", description_}, {"source", source_}} {
  std::visit(Overloaded{[&](const isa::Load& load) {
                          add_move(load.src, load.dst, load.bursts.count, load.bursts.bytes);
                        },
                        [&](const isa::Store& store) {
                          add_move(store.dst, store.src, store.bursts.count, store.bursts.bytes);
                        },
                        [&](const isa::LoadNd& load) {
                          std::int64_t bytes = load.element_bytes;
                          for (std::size_t i = 0; i < load.rank; ++i) bytes *= load.axes.at(i).size;
                          add_move(load.src, load.dst, 1, bytes);
                        },
                        [&](const isa::LoadMatrix& load) {
                          add_move(load.src, load.dst, load.rows,
                                   load.columns * element_bytes(DType::float16));
                        },
                        [&](const isa::StoreMatrix& store) {
                          add_move(store.dst, store.src, store.rows,
                                   store.columns * element_bytes(store.to));
                        },
                        [](const auto&) {}},
             operation.instruction);
}

void OperationArgs::add_move(DeviceAddress address, isa::LocalAddress local, std::int64_t bursts,
                             std::int64_t burst_bytes) {
  args_.insert(args_.end(), {{"bytes", bursts * burst_bytes},
                             {"address", address},
                             {"local_address", std::int64_t{local}}});
}

}  // namespace npusim
