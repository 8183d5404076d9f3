// The answers that `httpLookUp` has had lately, and the calls that wait for one.
#pragma once

#include <list>
#include <mutex>
#include <osprey/detail/dsl/async/call_results.hpp>
#include <osprey/dsl/record.hpp>
#include <unordered_map>

namespace osprey::detail::builtin {

/// Calls for the same request share one answer, even while it is on its way. Failures are not kept.
/// Past a limit, the answers that were used longest ago are forgotten. Thread-safe.
class AnswerCache {
 public:
  /// The fields to add to a record, or nothing if the server has none for it.
  using Answer = std::optional<Record>;

  AnswerCache(std::size_t capacity, Duration maxAge) : capacity_{capacity}, maxAge_{maxAge} {}

  /// Ends the call with an `Answer`, now or later. Returns true if the caller must send the
  /// request, and then call `answer` or `fail`.
  bool lookUp(const std::string& request, std::shared_ptr<CallHandle> call);
  void answer(const std::string& request, Answer found);
  void fail(const std::string& request, const std::string& message);

 private:
  using Steady = std::chrono::steady_clock;
  struct Entry {
    std::string request;
    std::shared_ptr<Answer> answer;
    Steady::time_point cameAt;
    std::size_t bytes;
  };

  void forget(std::list<Entry>::iterator entry);

  const std::size_t capacity_;
  const Duration maxAge_;
  std::mutex mutex_;          // guards the rest
  std::list<Entry> entries_;  // the one that was used last comes first
  std::unordered_map<std::string_view, std::list<Entry>::iterator> index_;
  std::size_t bytes_ = 0;
  std::unordered_map<std::string, std::vector<std::shared_ptr<CallHandle>>> waiting_;
};

}  // namespace osprey::detail::builtin
