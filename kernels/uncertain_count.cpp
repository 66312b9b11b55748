#include "kernels/uncertain_count.hpp"

#include <cmath>

#include "npu_model/chip/draws.hpp"

namespace npusim {

std::int64_t UncertainCount::on(const Chip& chip) const {
  return std::llround(drawn_value(chip.draw, name, static_cast<double>(nominal),
                                  {static_cast<double>(least), static_cast<double>(most)}));
}

}  // namespace npusim
