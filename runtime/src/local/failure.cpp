#include "failure.hpp"

#include <cxxabi.h>
#include <fmt/format.h>

#include <boost/core/demangle.hpp>

namespace osprey::detail {
namespace {

[[noreturn]] void rethrowNamed(const TaskContext& where, const std::exception_ptr& cause) {
  const std::string task =
      where.parallelism() > 1
          ? fmt::format(" in task {} of {}", where.index() + 1, where.parallelism())
          : "";
  const auto message = [&](std::string_view what) {
    return fmt::format("{} failed{}: {}", where.name(), task, what);
  };
  try {
    std::rethrow_exception(cause);
  } catch (const UsageError& error) {
    std::throw_with_nested(UsageError{message(error.what())});
  } catch (const std::exception& error) {
    std::throw_with_nested(Error{message(error.what())});
  } catch (...) {
    const std::string type = boost::core::demangle(abi::__cxa_current_exception_type()->name());
    std::throw_with_nested(Error{message("it threw a value of type " + type)});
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
