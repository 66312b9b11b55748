// TransData: converts between a plain format and a private one, padding with zeros.
#include "kernels/stock.hpp"
#include "kernels/strided/copy_tiling.hpp"
#include "kernels/trans_data/format_jobs.hpp"

namespace npusim::kernels {
namespace {

Tiling tile_trans_data(const TilingRequest& request) {
  const auto& trans = std::get<op::TransData>(request.op);
  const Habits habits{.scalar = scalar_costs(request.chip, request.chip.setup_trans_data_cycles),
                      .blocks = blocks_for(byte_size(trans.output, request.dtype), 8 * kib)};
  std::vector<CopyPlan> plans;
  for (const CopyJob& job : format_jobs(trans)) plans.push_back(plan_copy(job, request, habits));
  return tiling_of(plans, request, habits);
}

}  // namespace

Kernel trans_data_kernel() { return copy_kernel("TransData", tile_trans_data, max_format_jobs); }

}  // namespace npusim::kernels
