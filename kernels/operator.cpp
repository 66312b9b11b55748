#include "kernels/operator.hpp"

#include <algorithm>
#include <deque>
#include <iterator>
#include <mutex>
#include <optional>
#include <set>

#include "base/error.hpp"
#include "base/text.hpp"

namespace npusim {
namespace {

// Cases name operators in any letter case.
std::optional<std::string> find_clash(const Operator& known, const Operator& added) {
  if (to_lower(known.name) == to_lower(added.name)) {
    return "there already is an operator " + known.name;
  }
  for (const Kernel& kernel : added.kernels) {
    if (std::ranges::count(known.kernels, kernel.name, &Kernel::name) > 0) {
      return fmt::format("operator {} already has a kernel {}", known.name, kernel.name);
    }
  }
  return std::nullopt;
}

// It keeps those that were replaced too, so references into it last.
class OperatorRegistry {
 public:
  OperatorRegistry() {
    for (Operator& stock : stock_operators()) add(std::move(stock));
    for (const Operator* stock : listed_) {
      if (!takes_shapes(*stock) && stock->name != stand_in_name) replaceable_.insert(stock);
    }
  }

  void add(Operator added) {
    const std::scoped_lock lock(mutex_);
    std::vector<const Operator*> staying;
    for (const Operator* known : listed_) {
      const std::optional<std::string> clash = find_clash(*known, added);
      if (clash && !replaceable_.contains(known)) fail("{}", *clash);
      if (!clash) staying.push_back(known);
    }
    if (auto* named = std::get_if<op::Named>(&added.blank)) named->name = added.name;
    staying.push_back(&operators_.emplace_back(std::move(added)));
    listed_ = std::move(staying);
  }

  template <class Test>
  const Operator* find(Test test) {
    const std::scoped_lock lock(mutex_);
    const auto found = std::ranges::find_if(listed_, [&](const Operator* it) { return test(*it); });
    return found == listed_.end() ? nullptr : *found;
  }

  std::vector<const Operator*> all() {
    const std::scoped_lock lock(mutex_);
    return listed_;
  }

 private:
  std::mutex mutex_;
  std::deque<Operator> operators_;
  std::vector<const Operator*> listed_;
  std::set<const Operator*> replaceable_;
};

OperatorRegistry& operator_registry() {
  static OperatorRegistry registry;
  return registry;
}

}  // namespace

void register_operator(Operator added) {
  if (added.name.empty() || !added.shapes || added.kernels.empty()) {
    fail("operator '{}' needs a name, shapes and a kernel", added.name);
  }
  if (!std::holds_alternative<op::Named>(added.blank)) {
    fail("operator {} cannot have the type of {}", added.name, op_name(added.blank));
  }
  if (added.kernels.size() > 1 && !added.pick_kernel) {
    fail("operator {} has several kernels, and so needs pick_kernel", added.name);
  }
  for (const OpParameter& parameter : added.parameters) {
    if (std::ranges::count(added.parameters, parameter.key, &OpParameter::key) > 1) {
      fail("operator {} has two parameters {}", added.name, parameter.key);
    }
  }
  operator_registry().add(std::move(added));
}

bool takes_shapes(const Operator& declared) {
  return !std::holds_alternative<op::Named>(declared.blank) ||
         std::ranges::any_of(declared.parameters,
                             [](const OpParameter& it) { return it.traits.of_inputs; });
}

std::vector<const Operator*> all_operators() { return operator_registry().all(); }

const Operator& find_operator(std::string_view name) {
  const auto has_name = [name](const Operator& known) { return known.name == name; };
  if (const Operator* found = operator_registry().find(has_name)) return *found;
  std::vector<std::string> names;
  for (const Operator* known : all_operators()) names.push_back(known->name);
  fail("unknown op '{}'{}", name, suggestion(name, names));
}

const Operator& operator_of(const Op& op) {
  const auto* named = std::get_if<op::Named>(&op);
  const Operator* found = named != nullptr ? &find_operator(named->name)
                                           : operator_registry().find([&](const Operator& known) {
                                               return known.blank.index() == op.index();
                                             });
  if (found == nullptr) fail(ErrorCode::internal, "no folder declares this type of step");
  if (found->blank.index() != op.index()) {
    fail("{} has a type of its own, op::{}", found->name, found->name);
  }
  return *found;
}

std::string kernel_name(const Op& op) {
  const Operator& declared = operator_of(op);
  if (declared.kernels.empty()) return declared.name;
  return declared.kernels.at(declared.pick_kernel ? declared.pick_kernel(op) : 0).name;
}

const std::vector<Kernel>& stock_kernels() {
  static const std::vector<Kernel> all = [] {
    std::vector<Kernel> kernels;
    for (Operator& stock : stock_operators()) {
      std::ranges::move(stock.kernels, std::back_inserter(kernels));
    }
    return kernels;
  }();
  return all;
}

}  // namespace npusim
