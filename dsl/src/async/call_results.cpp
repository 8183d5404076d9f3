#include <osprey/detail/core/wakeup.hpp>
#include <osprey/detail/dsl/async/call_results.hpp>

namespace osprey::detail {

void CallResults::add(CallResult result) {
  const std::scoped_lock lock{mutex_};
  if (wakeup_ == nullptr) return;
  results_.push_back(std::move(result));
  // The task looks for results before it sleeps, so it need not wake itself.
  if (empty_.exchange(false) && std::this_thread::get_id() != task_) wakeup_->signal();
}

void CallResults::take(std::vector<CallResult>& taken) {
  const std::scoped_lock lock{mutex_};
  taken.swap(results_);
  empty_ = true;
}

void CallResults::close() {
  std::vector<CallResult> dropped;  // destroyed after the lock is released
  const std::scoped_lock lock{mutex_};
  wakeup_ = nullptr;
  dropped.swap(results_);
}

CallHandle::~CallHandle() {
  if (!ended_) end(nullptr, "its Completion was destroyed with no call to set, skip or fail");
}

void CallHandle::end(std::shared_ptr<void> value, std::optional<std::string> failure) {
  if (!ended_.exchange(true)) results_->add({call_, std::move(value), std::move(failure)});
}

}  // namespace osprey::detail
