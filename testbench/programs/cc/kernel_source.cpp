#include "testbench/programs/cc/kernel_source.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <map>
#include <span>

#include "base/error.hpp"
#include "testbench/programs/cc/c_library.hpp"
#include "testbench/programs/cc/tokens.hpp"

namespace npusim::cc {
namespace {

using Tokens = std::span<const std::string_view>;

constexpr std::array arithmetic_words{"unsigned", "signed",   "char",     "short",    "int",
                                      "long",     "float",    "double",   "bool",     "size_t",
                                      "int8_t",   "int16_t",  "int32_t",  "int64_t",  "uint8_t",
                                      "uint16_t", "uint32_t", "uint64_t", "_Float16", "__fp16"};

bool is_arithmetic(std::string_view word) { return std::ranges::count(arithmetic_words, word) > 0; }

class Translator {
 public:
  Translator(std::string_view text, bool auto_sync) : text_(text), auto_sync_(auto_sync) {}

  Translation translate(bool adds_launchers) {
    refuse_unhooked_calls(text_, tokens_);
    for (std::size_t at = 0; at < tokens_.size(); ++at) {
      if (tokens_[at] != "__aicore__") continue;
      replace(at, 1,
              starts_function(at)
                  ? "__attribute__((flatten, stack_protect))" + resumed_after(text_, tokens_[at])
                  : std::string(tokens_[at].size(), ' '));
    }
    std::erase(tokens_, "__aicore__");

    bool needs_hooks = false;
    for (std::size_t at = 0; at < tokens_.size(); ++at) {
      if (tokens_[at] == "__global__") {
        // The vendor's compiler inlines all that a kernel calls. For stack_protect, see
        // call_graph.hpp.
        replace(at, 1, "__attribute__((flatten, noinline, stack_protect))");
        if (adds_launchers) add_launcher(at);
      } else if (at > 0 && is_triple(at, '<') && tokens_[at - 1] != "operator") {
        rewrite_launch(at);
        at += 2;
      } else if (const std::string hook = hook_for(tokens_[at]); !hook.empty()) {
        replace(at, 1, hook);
        needs_hooks = true;
      }
    }
    std::size_t copied = 0;
    if (needs_hooks) {
      copied = offset_of(0);
      result_.code.append(text_.substr(0, copied)).append(hook_declarations);
    }
    for (const auto& [start, edit] : edits_) {
      result_.code.append(text_.substr(copied, start - copied)).append(edit.text);
      copied = start + edit.replaced;
    }
    result_.code.append(text_.substr(copied));
    return std::move(result_);
  }

 private:
  struct Edit {
    std::size_t replaced = 0;
    std::string text;
  };

  std::size_t offset_of(std::size_t token) const { return tokens_[token].data() - text_.data(); }
  std::string_view token(std::size_t at) const { return at < tokens_.size() ? tokens_[at] : ";"; }
  bool is_triple(std::size_t at, char sign) const {
    return text_.substr(offset_of(at), 3) == std::string(3, sign);
  }

  // An `__aicore__` may also be a lambda's, a variable's or a type's, which take no attribute
  // there.
  bool starts_function(std::size_t at) const {
    const std::string_view next = token(at + 1);
    const bool ends_lambda_head =
        token(at - 1) == ")" && (next == "mutable" || next == "noexcept" || next == "constexpr");
    if (ends_lambda_head || (!is_word(next) && next != "~")) return false;
    while (token(at - 1) != ";" && token(at - 1) != "{" && token(at - 1) != "}") --at;
    if (token(at) == "typedef" || token(at) == "using") return false;
    while (token(at) != "__aicore__") ++at;
    while (token(at) != "(" && token(at) != "operator" && token(at) != "=" && token(at) != ";" &&
           token(at) != "{")
      ++at;
    return token(at) == "(" || token(at) == "operator";
  }

  void replace(std::size_t first, std::size_t count, const std::string& text) {
    const std::size_t end = offset_of(first + count - 1) + tokens_[first + count - 1].size();
    edits_.insert({offset_of(first), {end - offset_of(first), text}});
  }

  // The bracket that pairs with this one, forwards or backwards; past the end if there is none.
  std::size_t partner_of(std::size_t bracket, std::string_view other, int step) const {
    int depth = 0;
    std::size_t at = bracket;
    for (; at < tokens_.size(); at += step) {
      if (other == "<" && tokens_[at] == ")") at = partner_of(at, "(", -1);
      depth += token(at) == tokens_[bracket] ? 1 : token(at) == other ? -1 : 0;
      if (depth == 0 || at >= tokens_.size()) break;
    }
    return std::min(at, tokens_.size());
  }

  // A name, perhaps with scopes and template arguments.
  std::size_t start_of_callee(std::size_t end) const {
    std::size_t at = end - 1;
    if (token(at) == ")") return partner_of(at, "(", -1);
    for (;; at -= 3) {
      if (token(at) == ">") at = partner_of(at, "<", -1) - 1;
      if (!is_word(token(at))) return tokens_.size();
      if (token(at - 1) != ":" || token(at - 2) != ":") return at;
      const std::string_view scope = token(at - 3);
      if (scope != ">" && (!is_word(scope) || scope == "else" || scope == "return")) return at - 2;
    }
  }

  void rewrite_launch(std::size_t open) {
    const std::size_t callee = start_of_callee(open);
    std::size_t close = open + 3;
    while (token(close) != ";" && !(is_triple(close, '>') && token(close + 3) == "(")) ++close;
    if (callee >= open || token(close) == ";") {
      fail("{}: a launch is written kernel<<<blocks, nullptr, stream>>>(arguments)",
           place_of(text_, tokens_[open]));
    }
    std::string name;
    for (std::size_t at = callee; at < open; ++at) {
      name.append(at > callee && is_word(tokens_[at]) && is_word(tokens_[at - 1]) ? " " : "")
          .append(tokens_[at]);
    }
    replace(callee, 1,
            fmt::format(" ::npusim::ascendc::launcher(R\"npusim({})npusim\", {}, "
                        "[=](auto&... npusim_arguments) {{ {}",
                        name, auto_sync_, tokens_[callee]));
    replace(open, 3, "(npusim_arguments...); }, ");
    replace(close, 3, ")");
  }

  bool has_c_linkage(std::size_t at) const {
    for (bool is_own = true; --at < tokens_.size();) {
      if (tokens_[at] == "\"C\"" && (is_own || token(at + 1) == "{")) return true;
      is_own = is_own && tokens_[at] != ";" && tokens_[at] != "}";
      if (tokens_[at] != "}") continue;
      at = partner_of(at, "{", -1);
      if (at == tokens_.size()) return false;
      if (token(at - 1) == "\"C\"") --at;  // that block has ended
    }
    return false;
  }

  // What `using` or `typedef` says that a name stands for, or the integer behind an enum.
  Tokens meaning_of(std::string_view name, std::size_t before) const {
    static constexpr std::array<std::string_view, 1> plain_int{"int"};
    const auto up_to = [&](std::size_t first, std::string_view sign) {
      const Tokens rest = Tokens(tokens_).subspan(first);
      return rest.first(std::ranges::find(rest, sign) - rest.begin());
    };
    for (std::size_t at = before - 1; at < tokens_.size(); --at) {
      if (tokens_[at] != name) continue;
      if (token(at - 1) == "using" && token(at + 1) == "=") return up_to(at + 2, ";");
      if (token(at - 1) == "enum" || token(at - 2) == "enum") {
        return token(at + 1) == ":" ? up_to(at + 2, "{") : plain_int;
      }
      std::size_t first = at;
      while (is_word(token(first - 1)) || token(first - 1) == "*") --first;
      if (token(at + 1) == ";" && tokens_[first] == "typedef") {
        return Tokens(tokens_).subspan(first + 1, at - first - 1);
      }
    }
    return {};
  }

  // Pointers of all kinds are one to the host, and a struct is passed by its address.
  std::string passed_type(Tokens type, std::size_t before) const {
    if (std::ranges::count(type, "*") + std::ranges::count(type, "<") > 0) return "const void*";
    std::vector<std::string_view> words;
    std::ranges::copy_if(type, std::back_inserter(words), is_arithmetic);
    if (!words.empty()) return fmt::format("{}", fmt::join(words, " "));
    const auto name = std::ranges::find_if(type, [&](const std::string_view& word) {
      return is_word(word) && word != "const" && token(&word + 1 - tokens_.data()) != ":";
    });
    const Tokens meaning = name == type.end() ? Tokens() : meaning_of(*name, before);
    if (meaning.empty()) return "const void*";
    if (meaning.size() == 1 && is_arithmetic(meaning[0])) return std::string(meaning[0]);
    return passed_type(meaning, meaning.data() - tokens_.data() - 2);
  }

  std::vector<Tokens> parameters_between(std::size_t open, std::size_t close) const {
    std::vector<Tokens> parameters;
    int depth = 0;
    for (std::size_t at = open + 1, first = at; at <= close; ++at) {
      const std::string_view sign = tokens_[at];
      if (at == close || (sign == "," && depth == 0)) {
        const Tokens parameter = Tokens(tokens_).subspan(first, at - first);
        if (parameter.size() > 1 || (parameter.size() == 1 && parameter[0] != "void")) {
          parameters.push_back(parameter);
        }
        first = at + 1;
      }
      depth += sign == "<" || sign == "(" ? 1 : sign == ">" || sign == ")" ? -1 : 0;
    }
    return parameters;
  }

  // Defines aclrtlaunch_NAME right after the body of an `extern "C"` kernel.
  void add_launcher(std::size_t marker) {
    std::size_t open = marker;
    while (token(open) != ";" && (token(open) != "(" || token(open - 2) != "void")) ++open;
    if (token(open) == ";" || !has_c_linkage(marker)) return;
    const std::size_t close = partner_of(open, ")", 1);
    if (token(close + 1) != "{") return;
    const std::size_t end = partner_of(close + 1, "}", 1);
    if (end == tokens_.size()) return;

    NamedKernel& kernel = result_.kernels.emplace_back(std::string(tokens_[open - 1]));
    std::string parameters;
    std::vector<std::string> arguments;
    for (const Tokens parameter : parameters_between(open, close)) {
      const std::string type = fmt::format("::npusim::ascendc::ParameterOf<decltype(&{}), {}>",
                                           kernel.name, arguments.size());
      parameters +=
          fmt::format(", ::npusim::ascendc::Passed<{}> npusim_{}", type, arguments.size());
      arguments.push_back(
          fmt::format("::npusim::ascendc::passed<{}>(npusim_{})", type, arguments.size()));
      kernel.parameter_types.push_back(passed_type(parameter, marker));
    }
    const std::string head =
        fmt::format("unsigned npusim_launch_{}(unsigned npusim_blocks, void* npusim_stream{})",
                    kernel.name, parameters);
    replace(
        end, 1,
        fmt::format("}} __attribute__((weak)) {0} __asm__(\"aclrtlaunch_{1}\"); {0} {{ return "
                    "::npusim::ascendc::launcher(\"{1}\", {2}, [](auto&... npusim_arguments) {{ "
                    "{1}(npusim_arguments...); }}, npusim_blocks, 0, npusim_stream)({3}); }}",
                    head, kernel.name, auto_sync_, fmt::join(arguments, ", ")));
  }

  std::string_view text_;
  bool auto_sync_;
  std::vector<std::string_view> tokens_ = tokens_of(text_);
  std::map<std::size_t, Edit> edits_;  // by where they start
  Translation result_;
};

}  // namespace

bool has_device_code(std::string_view preprocessed) {
  const std::vector<std::string_view> tokens = tokens_of(preprocessed);
  for (std::size_t at = 1; at + 2 < tokens.size(); ++at) {
    const bool has_our_headers = tokens[at] == "KernelLaunch" && tokens[at + 1] == "launch";
    if (has_our_headers || tokens[at] == "__global__" || tokens[at] == "__aicore__" ||
        (tokens[at - 1] != "operator" && std::string_view(tokens[at].data(), 3) == "<<<")) {
      return true;
    }
  }
  return false;
}

Translation translate(std::string_view preprocessed, bool auto_sync, bool adds_launchers) {
  return Translator(preprocessed, auto_sync).translate(adds_launchers);
}

std::string launch_header(const NamedKernel& kernel) {
  return fmt::format(R"(// Generated by npusim-cc.
#pragma once

#include "acl/acl.h"

#ifdef __cplusplus
extern "C"
#endif
uint32_t aclrtlaunch_{}(uint32_t blocks, aclrtStream stream{}{});
)",
                     kernel.name, kernel.parameter_types.empty() ? "" : ", ",
                     fmt::join(kernel.parameter_types, ", "));
}

}  // namespace npusim::cc
