// Turns whatever an operator has thrown into the error that its job ends with.
#pragma once

#include <exception>
#include <osprey/runtime/task_context.hpp>

namespace osprey::detail {

/// An `Error` that names the operator, with `cause` nested in it. A `UsageError` stays one.
std::exception_ptr failureOf(const TaskContext& where, const std::exception_ptr& cause) noexcept;

}  // namespace osprey::detail
