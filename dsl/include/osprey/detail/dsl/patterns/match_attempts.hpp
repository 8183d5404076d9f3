// What a pattern has found so far among the records of one key. Records are known by number.
#pragma once

#include <osprey/config/fields.hpp>
#include <osprey/detail/dsl/patterns/pattern_spec.hpp>

namespace osprey::detail {

/// Records with consecutive numbers that one step has taken.
struct RecordRun {
  std::uint64_t first = 0;
  std::uint32_t count = 0;
  std::uint32_t step = 0;
};
OSPREY_FIELDS(RecordRun, first, count, step);

/// One way in which the pattern may yet match.
struct PartialMatch {
  /// The step that is to take its next record. If that is past the last step, only negative steps
  /// are left.
  std::uint32_t step = 0;
  /// How many records that step has taken, and how many all steps have.
  std::uint32_t inStep = 0;
  std::uint32_t size = 0;
  /// Whether a record has come since the last one that it took.
  bool hasSkipped = false;
  std::vector<RecordRun> runs{};

  [[nodiscard]] std::uint64_t lastRecord() const {
    return runs.back().first + runs.back().count - 1;
  }
};
OSPREY_FIELDS(PartialMatch, step, inStep, size, hasSkipped, runs);

/// The partial matches that start with one record.
struct MatchAttempt {
  Timestamp start;
  std::uint64_t firstRecord = 0;
  std::vector<PartialMatch> partials{};
  /// Its best match, while that waits for an earlier attempt which may overlap it.
  std::optional<PartialMatch> match{};
  bool hasMatched = false;

  [[nodiscard]] bool hasEnded() const { return partials.empty() && !match; }
};
OSPREY_FIELDS(MatchAttempt, start, firstRecord, partials, match, hasMatched);

/// A set of steps, with a bit for each.
using StepSet = std::uint64_t;

/// The attempts of one key, the earliest first. Only `list` is saved.
struct MatchAttempts {
  MatchAttempts() = default;
  explicit MatchAttempts(std::vector<MatchAttempt> saved);

  [[nodiscard]] bool empty() const { return first == list.size(); }
  [[nodiscard]] const MatchAttempt& front() const { return list[first]; }
  void popFront();

  // To keep the totals right, call these before and after an attempt is changed.
  void uncount(const MatchAttempt& attempt);
  void count(const MatchAttempt& attempt);

  /// Those before `first` have ended. They are removed many at a time.
  std::vector<MatchAttempt> list;
  std::size_t first = 0;
  /// The attempts before this index change only at a record that fits one of `awaitedSteps`.
  std::size_t waitingEnd = 0;
  StepSet awaitedSteps = 0;
  // The totals of all attempts.
  std::size_t partialMatches = 0;
  std::size_t runs = 0;
};

}  // namespace osprey::detail
