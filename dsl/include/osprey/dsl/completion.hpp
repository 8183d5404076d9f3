// The handle with which a call of `mapAsync` gives its result.
#pragma once

#include <osprey/detail/dsl/async/call_results.hpp>

namespace osprey {

/// Ends one call of `mapAsync`. Any thread may use it, even after the job has ended. Its copies
/// share the call, and only the first `set`, `skip` or `fail` counts. The call fails if the last
/// copy is destroyed before that.
template <class U>
class Completion {
 public:
  explicit Completion(std::shared_ptr<detail::CallHandle> call) : call_{std::move(call)} {}

  /// Ends the call with its result.
  void set(U value) const { end(std::make_shared<U>(std::move(value)), {}); }
  /// Ends the call with no result, so that its record is left out.
  void skip() const { end(nullptr, {}); }
  /// Fails the call. That fails the job, unless the step's `failures()` are read.
  void fail(std::string message) const { end(nullptr, std::move(message)); }

 private:
  void end(std::shared_ptr<void> value, std::optional<std::string> failure) const {
    if (call_) call_->end(std::move(value), std::move(failure));
  }

  std::shared_ptr<detail::CallHandle> call_;  // null if it has been moved from
};

}  // namespace osprey
