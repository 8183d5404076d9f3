// The parts of the operators that do not depend on the record type.
#include <fmt/format.h>

#include <osprey/dsl/operators/group_by.hpp>
#include <osprey/dsl/operators/print.hpp>
#include <osprey/dsl/time/sides.hpp>
#include <osprey/runtime/descriptor.hpp>

namespace osprey::detail {

void refuseToSave(const std::string& type) {
  throw Error{fmt::format("its state of type {} cannot be saved, since it is not encodable", type)};
}

void refuseToSaveTime() { throw Error{"its windows, timers or watermarks cannot be saved"}; }

bool writeToStdout(std::string_view text) {
  flockfile(stdout);
  static_cast<void>(std::fflush(stdout));  // what the program itself has printed comes first
  const std::error_code error = writeAll(fileno(stdout), text);
  funlockfile(stdout);
  if (error && error != std::errc::broken_pipe) {
    throw Error{"cannot write to stdout: " + error.message()};
  }
  return !error;
}

std::string listFields(const std::vector<std::string>& names) {
  if (names.empty()) throw Error{"groupBy needs at least one field"};
  return fmt::to_string(fmt::join(names, ", "));
}

void checkFields(const std::vector<std::string>& wanted, const std::vector<std::string>& usable,
                 const std::string& type) {
  for (const std::string& name : wanted) {
    if (std::ranges::find(usable, name) != usable.end()) continue;
    throw Error{
        fmt::format("groupBy cannot group {} by '{}'. Its fields that can be a key are [{}]", type,
                    name, fmt::join(usable, ", "))};
  }
}

}  // namespace osprey::detail
