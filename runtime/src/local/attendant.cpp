#include "attendant.hpp"

#include <osprey/runtime/log.hpp>

namespace osprey::detail {

Attendant::Attendant(bool showProgress, std::function<void()> stop, std::function<Totals()> totals)
    : showProgress_{showProgress && Progress::wanted()},
      stop_{std::move(stop)},
      totals_{std::move(totals)},
      thread_{[this] { run(); }} {}

Attendant::~Attendant() { dismissed_.set(); }

void Attendant::run() {
  using namespace std::chrono_literals;
  const auto isSet = [](const Event& event) { return waitReadable({event.descriptor()}, 0ns); };
  Progress progress;
  while (!isSet(dismissed_)) {
    if (isSet(signalled_)) {
      signalled_.reset();
      stop_();
      progress.erase();
      say("stopping after the records already read; a second signal aborts");
    }
    if (showProgress_) progress.update(totals_());
    waitReadable({signalled_.descriptor(), dismissed_.descriptor()},
                 showProgress_ ? std::optional<Duration>{250ms} : std::nullopt);
  }
  progress.erase();
}

}  // namespace osprey::detail
