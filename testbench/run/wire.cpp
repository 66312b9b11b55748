// Jobs and results as bytes, between two processes of the same build.
#include <boost/pfr/core.hpp>
#include <cereal/archives/binary.hpp>
#include <cereal/types/map.hpp>
#include <cereal/types/optional.hpp>
#include <cereal/types/string.hpp>
#include <cereal/types/variant.hpp>
#include <cereal/types/vector.hpp>
#include <sstream>

#include "base/error.hpp"
#include "testbench/run/batch.hpp"
#include "testbench/run/program_run.hpp"

namespace cereal {

// Any plain struct, so a member that is added travels unasked.
template <class Archive, class T>
  requires std::is_aggregate_v<T>
void serialize(Archive& archive, T& value) {
  if constexpr (std::is_trivially_copyable_v<T>) {
    archive(binary_data(&value, sizeof value));
  } else {
    boost::pfr::for_each_field(value, [&](auto& member) { archive(member); });
  }
}

// Boost.PFR counts at most 100 members, and a chip may outgrow that.
template <class Archive>
void serialize(Archive& archive, npusim::Chip& chip) {
  archive(chip.name, chip.preset, chip.family, chip.fitted_keys, chip.draw);
#define NPUSIM_PARAMETER(type, member, ...) archive(chip.member);
#include "npu_model/chip/parameters.def"
#undef NPUSIM_PARAMETER
}

}  // namespace cereal

namespace npusim {
namespace {

std::string to_bytes(const auto& value) {
  std::ostringstream bytes;
  cereal::BinaryOutputArchive{bytes}(value);
  return std::move(bytes).str();
}

template <class T>
T from_bytes(std::string_view text) {
  std::istringstream bytes{std::string(text)};
  T value;
  try {
    cereal::BinaryInputArchive{bytes}(value);
  } catch (const cereal::Exception&) {
    fail(ErrorCode::internal, "another process's message ends early");
  }
  return value;
}

}  // namespace

std::string encode(const Job& job) { return to_bytes(job); }
std::string encode(const Result& result) { return to_bytes(result); }
Job decode_job(std::string_view bytes) { return from_bytes<Job>(bytes); }
Result decode_result(std::string_view bytes) { return from_bytes<Result>(bytes); }

std::string encode(const ProgramRequest& request) { return to_bytes(request); }
std::string encode(const ProgramProfile& profile) { return to_bytes(profile); }
ProgramRequest decode_program_request(std::string_view bytes) {
  return from_bytes<ProgramRequest>(bytes);
}
ProgramProfile decode_program_profile(std::string_view bytes) {
  return from_bytes<ProgramProfile>(bytes);
}

}  // namespace npusim
