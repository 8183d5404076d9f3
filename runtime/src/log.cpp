#include <fmt/format.h>

#include <osprey/runtime/log.hpp>

namespace osprey::detail {

void say(std::string_view message) {
  // Unlike fmt::print, this does not throw when stderr is closed.
  const std::string line = fmt::format("osprey: {}\n", message);
  static_cast<void>(std::fwrite(line.data(), 1, line.size(), stderr));
}

void warn(std::string_view message) { say(fmt::format("warning: {}", message)); }

}  // namespace osprey::detail
