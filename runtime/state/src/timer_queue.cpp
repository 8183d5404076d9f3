#include <osprey/detail/state/timer_queue.hpp>

#include "state/spill_space.hpp"

namespace osprey::detail {

TimerQueueBase::TimerQueueBase(KeyedStateBase& state, TimeDomain domain)
    : state_{&state}, domain_{domain} {
  state.timers_.at(static_cast<std::size_t>(domain)) = this;
}

TimerQueueBase::~TimerQueueBase() { state_->timers_[static_cast<std::size_t>(domain_)] = nullptr; }

void TimerQueueBase::putOnDisk(Timestamp time, std::string_view id) {
  std::string place = state_->store().disk().putTimer(domain_, time, id);
  if (firstOnDisk_ && firstPlace_ <= place) return;
  firstOnDisk_ = time;
  firstPlace_ = std::move(place);
}

void TimerQueueBase::loadFirst() {
  constexpr std::size_t mostKeys = 1024;
  StateStore& store = state_->store();
  store.trim();
  state_->load(store.disk().nextTimers(firstPlace_, std::min(store.keysPerStep(), mostKeys)));
  firstOnDisk_.reset();
  if (!firstPlace_.empty()) firstOnDisk_ = SpillSpace::timeOfTimer(firstPlace_);
}

}  // namespace osprey::detail
