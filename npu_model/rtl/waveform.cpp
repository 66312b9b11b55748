#include "npu_model/rtl/waveform.hpp"

#include <verilated_syms.h>

#include <algorithm>
#include <cstring>
#include <string_view>
#include <utility>

namespace npusim::rtl {
namespace {

// Verilator lists the top module's ports a second time, in a scope of this name.
constexpr std::string_view port_scope = "TOP.TOP";
constexpr std::string_view model_prefix = "TOP";
constexpr int packed_dimension = 0;  // as DPI numbers them

// A waveform's time step is a whole cycle, which leaves the clock nothing to show.
bool is_shown(const VerilatedVar& variable) {
  return !variable.isParam() && variable.udims() == 0 && std::string_view(variable.name()) != "clk";
}

bool holds_loop_counters(std::string_view scope) {
  return scope.find("unnamedblk") != std::string_view::npos;
}

}  // namespace

Waveform::Waveform(const Environment& environment, VerilatedContext& context, std::string scope)
    : environment_(environment), context_(context), scope_(std::move(scope)) {}

void Waveform::sample(Cycles cycle) {
  if (attachment_ != environment_.attachments) declare_signals();
  for (Probe& probe : probes_) {
    const bool is_new = probe.reported.empty();
    if (is_new) probe.reported.resize(ceil_div(std::ssize(probe.value), sizeof(std::uint32_t)));
    const auto reported = std::as_writable_bytes(std::span(probe.reported));
    if (!is_new && std::memcmp(reported.data(), probe.value.data(), probe.value.size()) == 0) {
      continue;
    }
    std::ranges::copy(probe.value, reported.begin());
    environment_.sink->change_words(probe.signal, cycle, probe.reported);
  }
}

void Waveform::declare_signals() {
  attachment_ = environment_.attachments;
  probes_.clear();
  TraceSink* sink = environment_.sink;
  if (sink == nullptr || !sink->wants_signals()) return;

  for (const auto& [path, scope] : *context_.scopeNameMap()) {
    if (scope->varsp() == nullptr || holds_loop_counters(path)) continue;
    const bool inner = path != port_scope;
    const std::string modules = inner ? scope_ + (path + model_prefix.size()) : scope_;
    for (const auto& [name, variable] : *scope->varsp()) {
      if (!is_shown(variable)) continue;
      const Signal signal{.scope = modules,
                          .name = name,
                          .bits = variable.elements(packed_dimension),
                          .inner = inner};
      probes_.push_back({sink->declare_signal(signal),
                         {static_cast<const std::byte*>(variable.datap()), variable.entSize()}});
    }
  }
}

}  // namespace npusim::rtl
