#include <algorithm>
#include <osprey/detail/core/checkpoint_pacer.hpp>

namespace osprey::detail {

void CheckpointPacer::hold(std::size_t bytes) {
  constexpr std::size_t mostBytes = std::size_t{32} << 20U;
  heldBytes_ = heldBytes_.value_or(0) + bytes;
  if (*heldBytes_ >= mostBytes && !requested_) request();
}

void CheckpointPacer::control(const Control& message, Timestamp now) {
  constexpr Duration leastPause = std::chrono::milliseconds{100};
  constexpr int pauseFactor = 10;
  if (message.kind == Control::Kind::Barrier) {
    heldBytes_.reset();
    barrierAt_ = now;
  } else if (message.kind == Control::Kind::Completion) {
    requested_ = false;  // a request is ignored while the sources are paused
    earliest_ = now + std::max(leastPause, pauseFactor * (now - barrierAt_.value_or(now)));
  }
}

std::optional<Timestamp> CheckpointPacer::deadline() const {
  return heldBytes_ && !requested_ ? std::optional{earliest_} : std::nullopt;
}

void CheckpointPacer::request() {
  requested_ = true;
  task_->requestCheckpoint();
}

}  // namespace osprey::detail
