#include "base/enum_names.hpp"

#include <fmt/ranges.h>

#include "base/error.hpp"
#include "base/text.hpp"

namespace npusim {

std::size_t choose_name(std::string_view what, std::string_view text,
                        std::span<const std::string_view> names) {
  for (std::size_t index = 0; index < names.size(); ++index) {
    if (to_lower(trim(text)) == to_lower(names[index])) return index;
  }
  fail("{} is '{}', but must be {} or {}", what, text,
       fmt::join(names.first(names.size() - 1), ", "), names.back());
}

}  // namespace npusim
