#include "testbench/workload/near_miss.hpp"

#include <algorithm>
#include <array>
#include <span>

#include "base/text.hpp"

namespace npusim {
namespace {

// A plain key, and the key of ours that it stands for.
using Synonym = std::pair<std::string_view, std::string_view>;

constexpr auto sure_synonyms = std::to_array<Synonym>({
    {"storagesize", "storage"},
    {"storagenumel", "storage"},
    {"storageelements", "storage"},
    {"dest", "dst"},
    {"destination", "dst"},
    {"storageformat", "format"},
    {"totype", "to_dtype"},
    {"outdtype", "to_dtype"},
    {"outputdtype", "to_dtype"},
    {"dstdtype", "to_dtype"},
    {"castto", "to_dtype"},
    {"chipname", "chip"},
    {"chipfile", "chip"},
    {"clock", "clock_mhz"},
    {"plannername", "planner"},
    {"l2state", "l2"},
    {"l2cache", "l2"},
    {"matmul", "matmul_operand"},
    {"datafile", "data"},
    {"datapath", "data"},
    {"expected", "expect"},
    {"expectfile", "expect"},
    {"expectpath", "expect"},
    {"expectedoutput", "expect"},
    {"softsync", "sync"},
    {"dim", "axis"},
    {"dims", "axis"},
    {"eps", "epsilon"},
    {"iscausal", "causal"},
    {"transa", "transpose_a"},
    {"transb", "transpose_b"},
});

constexpr auto likely_synonyms = std::to_array<Synonym>({
    {"size", "shape"},
    {"sizes", "shape"},
    {"dims", "shape"},
    {"shape", "input"},
    {"permutation", "perm"},
    {"strides", "step"},
});

// PyTorch's and NumPy's names for operators that the vendor calls otherwise.
constexpr auto operator_synonyms = std::to_array<Synonym>({
    {"addmm", "MatMul"},
    {"baddbmm", "MatMul"},
    {"bmm", "MatMul"},
    {"linear", "MatMul"},
    {"mm", "MatMul"},
    {"attention", "FlashAttentionScore"},
    {"scaleddotproductattention", "FlashAttentionScore"},
    {"conv", "Conv2D"},
    {"convolution", "Conv2D"},
    {"cat", "ConcatD"},
    {"concatenate", "ConcatD"},
    {"softmax", "SoftmaxV2"},
    {"logsoftmax", "LogSoftmaxV2"},
    {"sum", "ReduceSum"},
    {"mean", "ReduceMean"},
    {"amax", "ReduceMax"},
    {"amin", "ReduceMin"},
    {"div", "RealDiv"},
    {"silu", "Swish"},
    {"where", "SelectV2"},
    {"clamp", "ClipByValue"},
    {"clip", "ClipByValue"},
    {"batchnorm", "BNInfer"},
});

// The words, of English and of the trade, that lie one edit from a key that is_near_miss guards.
constexpr auto ordinary_words = std::to_array<std::string_view>(
    {"async",   "chap",    "chi",    "chic",  "chimp", "chin", "chirp", "chit",
     "chop",    "clip",    "county", "court", "date",  "dct",  "dft",   "dist",
     "dit",     "dot",     "dpt",    "dsl",   "dsp",   "dt",   "ds",    "dust",
     "est",     "expert",  "formal", "fount", "hip",   "ast",  "mount", "plainer",
     "planned", "planter", "ship",   "type",  "whip"});

bool is_listed(std::span<const Synonym> synonyms, std::string_view plain, std::string_view meant) {
  return std::ranges::count(synonyms, Synonym{plain, meant}) > 0;
}

}  // namespace

std::string plain_key(std::string_view key) {
  std::string lower = to_lower(key);
  std::erase_if(lower, [](char c) { return c == '_' || c == '-' || c == ' '; });
  return lower;
}

bool is_near_miss(std::string_view key, std::string_view meant) {
  const std::string plain = plain_key(key);
  if (is_listed(sure_synonyms, plain, meant)) return true;
  const std::string target = plain_key(meant);
  if (plain == "attr" + target) return true;  // a project's attribute that needs no prefix
  // Two edits turn "to_dtype" into "kv_dtype", and one turns "l2" into "l1".
  const std::size_t most_edits = target.size() > 12 ? 2 : target.size() > 2 ? 1 : 0;
  return plain.size() <= target.size() + most_edits && edit_distance(plain, target) <= most_edits &&
         std::ranges::count(ordinary_words, plain) == 0;
}

std::optional<std::string> meant_operator(std::string_view typed,
                                          const std::vector<std::string>& known) {
  const auto synonym = std::ranges::find(operator_synonyms, plain_key(typed), &Synonym::first);
  if (synonym != operator_synonyms.end()) return std::string(synonym->second);
  return closest_name(typed, known);
}

bool may_stand_for(std::string_view key, std::string_view meant) {
  const std::string plain = plain_key(key);
  return is_near_miss(key, meant) || is_listed(likely_synonyms, plain, meant) ||
         (meant.size() > 2 && closest_name(plain, {plain_key(meant)}));
}

}  // namespace npusim
