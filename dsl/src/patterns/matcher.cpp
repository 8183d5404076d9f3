#include <fmt/format.h>

#include <algorithm>
#include <osprey/config/error.hpp>
#include <osprey/detail/dsl/patterns/matcher.hpp>

namespace osprey::detail {
namespace {

StepSet setOf(std::size_t step) { return StepSet{1} << step; }

std::vector<std::uint32_t> countsByStep(const PartialMatch& partial) {
  std::vector<std::uint32_t> counts(partial.runs.back().step + 1);
  for (const RecordRun& run : partial.runs) counts[run.step] += run.count;
  return counts;
}

/// At equal sizes, the one whose earlier steps have fewer records counts as longer.
bool isLonger(const PartialMatch& one, const PartialMatch& other) {
  return one.size != other.size ? one.size > other.size : countsByStep(one) < countsByStep(other);
}

/// Compares two matches that have the same start.
bool ranksBefore(const PartialMatch& one, const PartialMatch& other) {
  if (one.lastRecord() != other.lastRecord()) return one.lastRecord() < other.lastRecord();
  return isLonger(one, other);
}

}  // namespace

Matcher::Matcher(const PatternSpec& pattern, Host& host)
    : pattern_{&pattern},
      host_{&host},
      within_{pattern.within.value_or(Duration::zero())},
      prunes_{pattern.skip != Skip::None &&
              std::ranges::none_of(pattern.steps, &StepSpec::readsMatched)} {
  for (auto step = pattern.steps.rbegin(); step->isNegative(); ++step)
    waitsForDeadline_ |= step->contiguity == Contiguity::NotFollowedBy;
}

bool Matcher::addRecord(MatchAttempts& attempts, std::uint64_t record, Timestamp time,
                        bool fitsFirstStep) {
  record_ = record;
  isTaken_ = false;
  fittingSteps_ = unfittingSteps_ = 0;
  std::vector<MatchAttempt>& list = attempts.list;

  // The waiting attempts are passed over once the record is known to fit none of their steps.
  const auto mayAffectWaiting = [&] { return (attempts.awaitedSteps & ~unfittingSteps_) != 0; };
  for (std::size_t index = attempts.first; index < list.size(); ++index) {
    if (index < attempts.waitingEnd && !mayAffectWaiting()) {
      index = attempts.waitingEnd - 1;
      continue;
    }
    attempts.uncount(list[index]);
    advance(list[index]);
    attempts.count(list[index]);
  }
  if (mayAffectWaiting()) {
    attempts.waitingEnd = attempts.first;
    attempts.awaitedSteps = 0;
  }
  if (fitsFirstStep) {
    MatchAttempt& attempt = list.emplace_back(MatchAttempt{time, record});
    if (PartialMatch first; take(attempt, first)) entered_.push_back(std::move(first));
    addEntered(attempt);
    attempts.count(attempt);
  }
  const auto ended =
      std::ranges::remove_if(list.begin() + static_cast<std::ptrdiff_t>(attempts.waitingEnd),
                             list.end(), &MatchAttempt::hasEnded);
  list.erase(ended.begin(), ended.end());
  emitDecided(attempts);
  extendWaiting(attempts);
  checkLimits(attempts);
  return isTaken_;
}

// A partial match that has outlived one record which it did not take will outlive any other.
void Matcher::extendWaiting(MatchAttempts& attempts) const {
  const std::vector<StepSpec>& steps = pattern_->steps;
  for (; attempts.waitingEnd < attempts.list.size(); ++attempts.waitingEnd) {
    const std::vector<PartialMatch>& partials = attempts.list[attempts.waitingEnd].partials;
    if (!std::ranges::all_of(partials, &PartialMatch::hasSkipped)) return;
    for (const PartialMatch& partial : partials) {
      if (partial.step < steps.size()) attempts.awaitedSteps |= setOf(partial.step);
      if (partial.inStep > 0) continue;
      for (std::size_t step = partial.step - 1; steps[step].isNegative(); --step) {
        if (steps[step].contiguity == Contiguity::NotFollowedBy)
          attempts.awaitedSteps |= setOf(step);
      }
    }
  }
}

void Matcher::advance(MatchAttempt& attempt) {
  auto kept = attempt.partials.begin();
  for (PartialMatch& partial : attempt.partials) {
    if (!offer(attempt, partial)) continue;
    if (&*kept != &partial) *kept = std::move(partial);
    ++kept;
  }
  attempt.partials.erase(kept, attempt.partials.end());
  addEntered(attempt);
}

bool Matcher::offer(MatchAttempt& attempt, PartialMatch& partial) {
  const bool isRepeating = partial.inStep > 0;
  if (!isRepeating && !partial.hasSkipped && violates(Contiguity::NotNext, partial)) return false;
  if (partial.step < pattern_->steps.size()) {
    if (fits(partial.step, partial)) return take(attempt, partial);
    const StepSpec& step = pattern_->steps[partial.step];
    if (isRepeating ? step.isConsecutive : step.contiguity == Contiguity::Next) return false;
  } else if (!waitsForDeadline_) {
    complete(attempt, std::move(partial));
    return false;
  }
  partial.hasSkipped = true;
  return isRepeating || !violates(Contiguity::NotFollowedBy, partial);
}

bool Matcher::fits(std::size_t step, const PartialMatch& partial) {
  if (((fittingSteps_ | unfittingSteps_) & setOf(step)) != 0)
    return (fittingSteps_ & setOf(step)) != 0;
  const Verdict verdict = host_->test(step, partial);
  if (!verdict.hasReadMatched) (verdict.fits ? fittingSteps_ : unfittingSteps_) |= setOf(step);
  return verdict.fits;
}

bool Matcher::violates(Contiguity kind, const PartialMatch& partial) {
  for (std::size_t step = partial.step - 1; pattern_->steps[step].isNegative(); --step) {
    if (pattern_->steps[step].contiguity == kind && fits(step, partial)) return true;
  }
  return false;
}

bool Matcher::take(MatchAttempt& attempt, PartialMatch& partial) {
  isTaken_ = true;
  if (partial.inStep == 0 || partial.lastRecord() + 1 != record_)
    partial.runs.push_back({record_, 0, partial.step});
  ++partial.runs.back().count;
  ++partial.inStep;
  ++partial.size;
  partial.hasSkipped = false;

  const StepSpec& step = pattern_->steps[partial.step];
  const std::size_t next = partial.step + 1;
  if (step.most == std::int64_t{partial.inStep}) {
    enter(attempt, next, std::move(partial));
    return false;
  }
  if (std::int64_t{partial.inStep} >= step.least) enter(attempt, next, partial);
  return true;
}

void Matcher::enter(MatchAttempt& attempt, std::size_t step, PartialMatch partial) {
  const std::vector<StepSpec>& steps = pattern_->steps;
  if (step == steps.size()) return complete(attempt, std::move(partial));
  while (step < steps.size() && steps[step].isNegative()) ++step;
  if (step < steps.size() && steps[step].isOptional) enter(attempt, step + 1, partial);
  partial.step = static_cast<std::uint32_t>(step);
  partial.inStep = 0;
  entered_.push_back(std::move(partial));
}

void Matcher::complete(MatchAttempt& attempt, PartialMatch match) {
  attempt.hasMatched = true;
  if (pattern_->skip == Skip::None) return host_->onMatch(match);
  if (!attempt.match || ranksBefore(match, *attempt.match)) attempt.match = std::move(match);
}

void Matcher::addEntered(MatchAttempt& attempt) {
  if (attempt.match) {
    attempt.partials.clear();  // they would end later, and so rank lower
    if (pattern_->skip == Skip::ToNext) {
      host_->onMatch(*attempt.match);
      attempt.match.reset();
    }
  } else if (!entered_.empty()) {
    std::ranges::move(entered_, std::back_inserter(attempt.partials));
    if (prunes_ && attempt.partials.size() > 1) removeDominated(attempt.partials);
  }
  entered_.clear();
}

// Two partial matches in the same position take the same records from here on. So the one that
// would rank lower is of no use. Without this, `atLeast` would leave one for each of its lengths.
void Matcher::removeDominated(std::vector<PartialMatch>& partials) const {
  const std::vector<StepSpec>& steps = pattern_->steps;
  const auto position = [&](const PartialMatch& partial) {
    std::int64_t inStep = partial.inStep;
    if (inStep > 0 && !steps[partial.step].most)
      inStep = std::min(inStep, steps[partial.step].least);
    return std::tuple{partial.step, inStep, partial.hasSkipped};
  };
  std::ranges::sort(partials, [&](const PartialMatch& one, const PartialMatch& other) {
    if (position(one) != position(other)) return position(one) < position(other);
    return one.step == steps.size() ? ranksBefore(one, other) : isLonger(one, other);
  });
  const auto dominated = std::ranges::unique(partials, {}, position);
  partials.erase(dominated.begin(), dominated.end());
}

void Matcher::expire(MatchAttempts& attempts, Timestamp time) {
  // One at a time, since the match of one may remove the next.
  while (!attempts.empty() && deadlineOf(attempts.front()) <= time) {
    MatchAttempt& attempt = attempts.list[attempts.first];
    attempts.uncount(attempt);
    timeOut(attempt);
    attempts.count(attempt);
    emitDecided(attempts);
  }
}

void Matcher::timeOut(MatchAttempt& attempt) {
  for (PartialMatch& partial : attempt.partials) {
    if (partial.step == pattern_->steps.size()) complete(attempt, std::move(partial));
  }
  if (!attempt.hasMatched) host_->onTimeOut(*std::ranges::min_element(attempt.partials, isLonger));
  attempt.partials.clear();
}

void Matcher::emitDecided(MatchAttempts& attempts) {
  for (std::uint64_t firstFree = 0; !attempts.empty(); attempts.popFront()) {
    const MatchAttempt& attempt = attempts.front();
    if (attempt.firstRecord < firstFree) continue;
    if (!attempt.partials.empty()) return;
    if (!attempt.match) continue;
    host_->onMatch(*attempt.match);
    if (pattern_->skip == Skip::PastLast) firstFree = attempt.match->lastRecord() + 1;
  }
}

void Matcher::checkLimits(const MatchAttempts& attempts) const {
  if (attempts.partialMatches <= maxPartialMatches && attempts.runs <= maxRuns) return;
  const std::vector<StepSpec>& steps = pattern_->steps;
  std::vector<std::size_t> waiting(steps.size());
  for (const MatchAttempt& attempt : attempts.list) {
    for (const PartialMatch& partial : attempt.partials)
      ++waiting[std::min<std::size_t>(partial.step, steps.size() - 1)];
  }
  throw Error{fmt::format(
      "the key {} has {}, and most of them wait at the step '{}'. Shorten within, or give the "
      "steps that repeat a lower upper limit",
      host_->describeKey(),
      attempts.partialMatches > maxPartialMatches
          ? fmt::format("more than {} partial matches", maxPartialMatches)
          : fmt::format("partial matches with more than {} references to records", maxRuns),
      steps[std::ranges::max_element(waiting) - waiting.begin()].name)};
}

}  // namespace osprey::detail
