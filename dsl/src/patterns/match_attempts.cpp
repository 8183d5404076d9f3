#include <algorithm>
#include <osprey/detail/dsl/patterns/match_attempts.hpp>

namespace osprey::detail {
namespace {

std::size_t partialMatchesOf(const MatchAttempt& attempt) {
  return attempt.partials.size() + (attempt.match ? 1 : 0);
}

std::size_t runsOf(const MatchAttempt& attempt) {
  std::size_t runs = attempt.match ? attempt.match->runs.size() : 0;
  for (const PartialMatch& partial : attempt.partials) runs += partial.runs.size();
  return runs;
}

}  // namespace

MatchAttempts::MatchAttempts(std::vector<MatchAttempt> saved) : list{std::move(saved)} {
  std::erase_if(list, [](const MatchAttempt& attempt) { return attempt.hasEnded(); });
  for (const MatchAttempt& attempt : list) count(attempt);
}

void MatchAttempts::popFront() {
  uncount(list[first]);
  list[first++] = {};
  waitingEnd = std::max(waitingEnd, first);
  if (2 * first < list.size()) return;
  list.erase(list.begin(), list.begin() + static_cast<std::ptrdiff_t>(first));
  waitingEnd -= first;
  first = 0;
}

void MatchAttempts::uncount(const MatchAttempt& attempt) {
  partialMatches -= partialMatchesOf(attempt);
  runs -= runsOf(attempt);
}

void MatchAttempts::count(const MatchAttempt& attempt) {
  partialMatches += partialMatchesOf(attempt);
  runs += runsOf(attempt);
}

}  // namespace osprey::detail
