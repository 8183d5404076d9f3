#include <algorithm>
#include <osprey/detail/core/wakeup.hpp>
#include <utility>

namespace osprey::detail {

void Wakeup::signal() noexcept {
  {
    const std::scoped_lock lock{mutex_};
    signalled_ = true;
  }
  changed_.notify_one();
  interruptInput_();
}

void Wakeup::await(Duration timeout) {
  constexpr Duration longest = std::chrono::hours{1};  // a longer time-out could overflow
  std::unique_lock lock{mutex_};
  changed_.wait_for(lock, std::min(timeout, longest),
                    [this] { return std::exchange(signalled_, false); });
}

}  // namespace osprey::detail
