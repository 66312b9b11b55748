#include "base/log.hpp"

#include <spdlog/cfg/env.h>
#include <spdlog/sinks/stdout_color_sinks.h>
#include <spdlog/spdlog.h>

#include "base/escape.hpp"
#include "base/progress.hpp"

namespace npusim {
namespace {

void log_at(spdlog::level::level_enum level, std::string_view message) {
  static const auto logger = [] {
    auto created = spdlog::stderr_color_mt("npusim");
    created->set_pattern("%n: %^%l%$: %v");
    spdlog::cfg::load_env_levels();
    return created;
  }();
  if (!logger->should_log(level)) return;
  hide_progress();
  logger->log(level, printable(message));
}

}  // namespace

void log_debug(std::string_view message) { log_at(spdlog::level::debug, message); }
void log_info(std::string_view message) { log_at(spdlog::level::info, message); }
void log_warning(std::string_view message) { log_at(spdlog::level::warn, message); }
void log_error(std::string_view message) { log_at(spdlog::level::err, message); }

}  // namespace npusim
