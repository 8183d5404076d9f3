#include "failure.hpp"

#include <fmt/format.h>

#include <osprey/runtime/log.hpp>

namespace osprey::detail {
namespace {

[[noreturn]] void rethrowNamed(const TaskContext& where, const std::exception_ptr& cause) {
  const std::string task =
      where.parallelism() > 1
          ? fmt::format(" in task {} of {}", where.index() + 1, where.parallelism())
          : "";
  const auto message = [&] {
    return fmt::format("{} failed{}: {}", where.name(), task, describeCurrentException());
  };
  try {
    std::rethrow_exception(cause);
  } catch (const UsageError&) {
    std::throw_with_nested(UsageError{message()});
  } catch (...) {
    std::throw_with_nested(Error{message()});
  }
}

}  // namespace

std::exception_ptr failureOf(const TaskContext& where, const std::exception_ptr& cause) noexcept {
  try {
    rethrowNamed(where, cause);
  } catch (...) {
    return std::current_exception();
  }
}

}  // namespace osprey::detail
