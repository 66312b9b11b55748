#include "testbench/studies/explain/sides.hpp"

#include "base/error.hpp"

namespace npusim {

Sides pair_cases(const Workload& a, const Workload& b, const std::vector<std::string>& globs) {
  const auto chosen = [&](Workload own, const Workload& other) {
    std::vector<std::string> own_globs = globs;
    std::erase_if(own_globs, [&](const std::string& glob) {
      return !has_case(own, glob) && has_case(other, glob);
    });
    select_cases(own, own_globs.empty() ? globs : own_globs);
    return own.cases;
  };
  Sides sides{chosen(a, b), chosen(b, a)};
  if (sides.a.size() == 1) sides.a.resize(sides.b.size(), Case(sides.a.front()));
  if (sides.b.size() == 1) sides.b.resize(sides.a.size(), Case(sides.b.front()));
  if (sides.a.size() == sides.b.size()) return sides;
  fail("cannot pair {} cases with {}; choose some with --case", sides.a.size(), sides.b.size());
}

}  // namespace npusim
