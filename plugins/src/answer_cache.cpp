#include "answer_cache.hpp"

namespace osprey::detail::builtin {

bool AnswerCache::lookUp(const std::string& request, std::shared_ptr<CallHandle> call) {
  const std::scoped_lock lock{mutex_};
  if (const auto found = index_.find(request); found != index_.end()) {
    const auto entry = found->second;
    if (Steady::now() - entry->cameAt < maxAge_) {
      entries_.splice(entries_.begin(), entries_, entry);
      call->end(entry->answer);
      return false;
    }
    forget(entry);
  }
  std::vector<std::shared_ptr<CallHandle>>& calls = waiting_[request];
  calls.push_back(std::move(call));
  return calls.size() == 1;
}

void AnswerCache::answer(const std::string& request, Answer found) {
  constexpr std::size_t mostBytes = std::size_t{64} << 20U;
  const std::size_t bytes = request.size() + (found ? found->heapBytes() : 0);
  const auto shared = std::make_shared<Answer>(std::move(found));
  const std::scoped_lock lock{mutex_};
  const auto calls = waiting_.extract(request);
  for (const auto& call : calls.mapped()) call->end(shared);
  entries_.push_front({request, shared, Steady::now(), bytes});
  index_.emplace(entries_.front().request, entries_.begin());
  bytes_ += bytes;
  while (entries_.size() > capacity_ || bytes_ > mostBytes) forget(std::prev(entries_.end()));
}

void AnswerCache::fail(const std::string& request, const std::string& message) {
  const std::scoped_lock lock{mutex_};
  const auto calls = waiting_.extract(request);
  for (const auto& call : calls.mapped()) call->end(nullptr, message);
}

void AnswerCache::forget(std::list<Entry>::iterator entry) {
  bytes_ -= entry->bytes;
  index_.erase(entry->request);
  entries_.erase(entry);
}

}  // namespace osprey::detail::builtin
