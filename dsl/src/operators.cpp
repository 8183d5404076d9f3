// The code of the operators that does not depend on the record type.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <osprey/detail/core/descriptor.hpp>
#include <osprey/detail/dsl/operators/collect.hpp>
#include <osprey/detail/dsl/operators/from.hpp>
#include <osprey/detail/dsl/operators/group_by.hpp>
#include <osprey/detail/dsl/operators/print.hpp>
#include <osprey/detail/dsl/time/expiry.hpp>

namespace osprey::detail {

void throwRangeTooShort(std::uint64_t given) {
  throw Error{fmt::format("its range now has fewer than the {} elements that the checkpoint covers",
                          given)};
}

void throwNotCollected() {
  throw Error{
      "collected records are read after execute() or wait() has returned without an error, and not "
      "if the job had already finished"};
}

std::string describeTimeToLive(bool timed) {
  return timed ? "expiry by event time" : "expiry by the clock";
}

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

void stopAfterBrokenPipe(const TaskContext& task) {
  if (task.checkpointed()) throw Error{"cannot write to stdout: its reader has gone"};
  task.stopJob();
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
