// Runs a pattern over the records of one key, in time order. It knows a record only by its number,
// so it is compiled once, and the partial matches of a key share one copy of each record.
#pragma once

#include <osprey/detail/dsl/patterns/match_attempts.hpp>

namespace osprey::detail {

/// Each task has its own. It keeps nothing of a key between two calls.
class Matcher {
 public:
  static constexpr std::size_t maxPartialMatches = 100'000;
  static constexpr std::size_t maxRuns = 10'000'000;

  struct Verdict {
    bool fits;
    /// If it is false, the verdict holds for every partial match.
    bool hasReadMatched;
  };

  /// The operator, which has the current key and its records.
  class Host {
   public:
    /// Tests the current record against the step's condition.
    virtual Verdict test(std::size_t step, const PartialMatch& soFar) = 0;
    virtual void onMatch(const PartialMatch& match) = 0;
    virtual void onTimeOut(const PartialMatch& longest) = 0;
    [[nodiscard]] virtual std::string describeKey() const = 0;

   protected:
    ~Host() = default;
  };

  /// The pattern must be valid. The arguments must outlive the matcher.
  Matcher(const PatternSpec& pattern, Host& host);

  /// Offers a record to each attempt. If the record `fitsFirstStep`, it also starts one. Returns
  /// false if no attempt has taken it, so that its number is still free. Throws `Error` past the
  /// limits.
  bool addRecord(MatchAttempts& attempts, std::uint64_t record, Timestamp time, bool fitsFirstStep);
  /// Ends the attempts whose deadline is no later than `time`.
  void expire(MatchAttempts& attempts, Timestamp time);
  /// Each record of the attempt's matches is before this time.
  [[nodiscard]] Timestamp deadlineOf(const MatchAttempt& attempt) const {
    return plus(attempt.start, within_);
  }

 private:
  // Each of these returns whether the attempt must keep the partial match.
  bool offer(MatchAttempt& attempt, PartialMatch& partial);
  bool take(MatchAttempt& attempt, PartialMatch& partial);

  void advance(MatchAttempt& attempt);
  bool fits(std::size_t step, const PartialMatch& partial);
  /// Whether the record fits a negative step of this kind, of those just before the partial
  /// match's step.
  bool violates(Contiguity kind, const PartialMatch& partial);
  void enter(MatchAttempt& attempt, std::size_t step, PartialMatch partial);
  void complete(MatchAttempt& attempt, PartialMatch match);
  void addEntered(MatchAttempt& attempt);
  void removeDominated(std::vector<PartialMatch>& partials) const;
  void timeOut(MatchAttempt& attempt);
  /// Gives the matches of the first attempts, until one of those is still open.
  void emitDecided(MatchAttempts& attempts);
  void extendWaiting(MatchAttempts& attempts) const;
  void checkLimits(const MatchAttempts& attempts) const;

  const PatternSpec* pattern_;
  Host* host_;
  Duration within_;
  /// Whether a match is complete only at the deadline, because it ends with `notFollowedBy`.
  bool waitsForDeadline_ = false;
  /// Whether only an attempt's best match counts, and no condition can tell its partial matches
  /// apart.
  bool prunes_;

  // These are about the current record.
  std::uint64_t record_ = 0;
  bool isTaken_ = false;
  // The steps whose verdict holds for every partial match.
  StepSet fittingSteps_ = 0;
  StepSet unfittingSteps_ = 0;
  std::vector<PartialMatch> entered_;  // those that the record has brought to a further step
};

}  // namespace osprey::detail
