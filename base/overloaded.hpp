// Joins lambdas into one visitor for std::visit.
#pragma once

namespace npusim {

template <class... Visitors>
struct Overloaded : Visitors... {
  using Visitors::operator()...;
};
template <class... Visitors>
Overloaded(Visitors...) -> Overloaded<Visitors...>;

}  // namespace npusim
