#include "testbench/workload/torch_trace.hpp"

#include <fmt/ranges.h>

#include <map>
#include <set>

#include "base/error.hpp"
#include "base/text.hpp"
#include "testbench/workload/call_order.hpp"
#include "testbench/workload/event_reader.hpp"
#include "testbench/workload/operand_tally.hpp"
#include "testbench/workload/torch_operators.hpp"
#include "testbench/workload/trace_events.hpp"

namespace npusim {
namespace {

class TraceReader {
 public:
  TraceReader(const std::string& name, std::size_t disorder_bytes)
      : workload_{.name = name}, order_(found_, disorder_bytes) {
    found_.add = [this](const TracedCall& call, const CopyRequest& request) {
      // A trace does not show which operands a matrix product would read in place.
      const bool operand = torch_operator(call.name).multiplies_matrices && !request.dst;
      tally_.add(call.name,
                 {.origin = origin(call.line), .job = request, .matmul_operand = operand});
    };
  }

  Workload read(TextWindow& text) {
    const TraceFault fault = for_each_trace_event(text, [&](int trace, const JsonRecord& record) {
      try {
        read_event(trace, record);
      } catch (const Error& error) {
        if (unreadable_++ == 0) first_unreadable_ = {record.line, error.what()};
      }
    });
    order_.finish();
    return finish(fault);
  }

 private:
  void read_event(int trace, const JsonRecord& record) {
    using enum TraceEvent::Shows;
    auto [shows, from_ascend, call] = events_.read(record);
    from_ascend_ |= from_ascend;
    // An operator without arguments has neither shapes nor strides.
    if (shows == shapes_alone || (shows == no_shapes && !with_strides_.contains(trace))) {
      lacks_strides_.try_emplace({trace, shows == shapes_alone}, record.line);
    }
    if (shows != strides) return;
    with_strides_.insert(trace);
    lacks_strides_.erase({trace, false});
    if (!call) return;
    call->thread.insert(0, fmt::format("{}/", trace));
    call->place = calls_++;
    order_.add(std::move(*call), record.text.size());
  }

  Workload finish(const TraceFault& fault) {
    const std::string_view advice =
        from_ascend_
            ? "torch_npu and msprof record none. Give the profile's kernel_details.csv to `npusim "
              "validate`, or run the model under npusim.capture()"
            : "record it with torch.profiler.profile(record_shapes=True), in PyTorch 2.4 or later";
    const bool whole = fault.cause.empty() && unreadable_ == 0;
    if ((whole || from_ascend_) && with_strides_.empty()) {
      fail("{} is a trace without Input Strides; {}", workload_.name, advice);
    }
    workload_.cases = tally_.cases();
    const std::string unknown =
        found_.unknown.empty()
            ? ""
            : fmt::format("a trace may not show all copies of {}", fmt::join(found_.unknown, ", "));
    if (!workload_.cases.empty()) warn_of_assumptions();
    if (!unknown.empty()) warn(unknown + "; assumed no more");
    if (!lacks_strides_.empty()) {
      add_lost_input(workload_, origin(lacks_strides_.begin()->second),
                     fmt::format("part of the trace has no Input Strides; {}", advice));
    }
    if (unreadable_ > 0) {
      add_lost_input(workload_, origin(first_unreadable_.line),
                     fmt::format("{} (the trace has {})", first_unreadable_.cause,
                                 counted(unreadable_, "unreadable event")));
    }
    if (!fault.cause.empty()) add_lost_input(workload_, origin(fault.line), fault.cause);
    if (workload_.cases.empty()) {
      fail("no known operator in {} has a strided operand, so there is nothing to copy{}",
           workload_.name, unknown.empty() ? "" : "; " + unknown);
    }
    return std::move(workload_);
  }

  void warn_of_assumptions() {
    warn(
        "a trace has no offsets or storage sizes, and both can change a plan; assumed offset 0 "
        "and a storage that ends with the outermost axis (npusim.capture() records the true ones)");
    if (found_.took_results_as_dense) {
      warn(
          "a trace does not say which tensor is which; assumed that an operand with the layout of "
          "an earlier result is that result, which an NPU makes dense");
    }
    if (events_.met_unrecorded_list()) {
      warn("a trace has no shapes for long lists of tensors, as in cat; assumed them contiguous");
    }
    if (events_.guessed_dtype()) {
      warn(
          "a trace has no types for lists of tensors, as in cat; assumed that of the last "
          "floating-point tensor before the list");
    }
  }

  std::string origin(std::int64_t line) const {
    return fmt::format("{}, line {}", workload_.name, line);
  }
  void warn(const std::string& text) { workload_.warnings.push_back(workload_.name + ": " + text); }

  Workload workload_;
  EventReader events_;
  TracedCopies found_;
  CallOrder order_;
  OperandTally tally_;
  std::int64_t calls_ = 0;
  bool from_ascend_ = false;
  std::set<int> with_strides_;  // the traces that have any
  // The first line without them, by trace and by whether the event had shapes.
  std::map<std::pair<int, bool>, std::int64_t> lacks_strides_;
  std::int64_t unreadable_ = 0;
  TraceFault first_unreadable_;
};

}  // namespace

Workload read_torch_trace(TextWindow& text, const std::string& name, std::size_t disorder_bytes) {
  Workload workload = TraceReader(name, disorder_bytes).read(text);
  for (const std::string& warning : workload.warnings) {
    // A result should not depend on where the file lies.
    for (Case& item : workload.cases) item.notes.push_back(warning.substr(name.size() + 2));
  }
  return workload;
}

}  // namespace npusim
