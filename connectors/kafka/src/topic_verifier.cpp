#include "topic_verifier.hpp"

#include <osprey/detail/core/log_context.hpp>

namespace osprey::detail {
namespace {

using namespace std::chrono_literals;

/// How long a successful check stays valid. The shortest is librdkafka's pause after a fetch that
/// finds the topic gone.
constexpr Duration shortestValidity = 500ms;
constexpr Duration longestValidity = 5s;
/// A busy task starts the next check this early, so that it need not wait for it.
constexpr Duration renewal = 100ms;

}  // namespace

TopicVerifier::TopicVerifier(const KafkaSettings& settings, TopicPosition& position,
                             const Event& wakeup, const Event& closed)
    : settings_{&settings},
      position_{&position},
      wakeup_{&wakeup},
      closed_{&closed},
      validUntil_{Clock::now() + shortestValidity} {}

bool TopicVerifier::allowsMessages() {
  if (std::exchange(releasesHeldMessages_, false)) return true;
  const Clock::time_point now = Clock::now();
  if (now + renewal >= validUntil_) start(now >= validUntil_);
  return now < validUntil_;
}

void TopicVerifier::checkIfDue() {
  if (Clock::now() >= validUntil_) start(false);
}

void TopicVerifier::start(bool awaited) {
  if (thread_.joinable()) return;
  check_ = {.awaited = awaited};
  for (const auto& [partition, at] : position_->partitions) {
    if (!at.verified || (at.end && at.next >= *at.end)) continue;
    check_.verified[partition] = *at.verified;
    check_.last[partition] = at.last.value_or(*at.verified);
  }
  if (check_.verified.empty()) {
    validUntil_ = Clock::now() + shortestValidity;
    return;
  }
  thread_ = startThread([this] {
    try {
      run();
    } catch (...) {
      check_.failure = std::current_exception();
    }
    ended_ = true;
    wakeup_->set();
  });
}

/// A partition that does not answer is left for the next check. `PartitionDiscoverer` reports
/// outages.
void TopicVerifier::run() {
  if (!reader_)
    reader_ = std::make_unique<FingerprintReader>(*settings_, [this] { return closed_->isSet(); });
  const Fingerprints unconfirmed = reader_->unconfirmedByTime(check_.verified);
  const Clock::time_point began = Clock::now();
  check_.replaced = reader_->findReplaced(unconfirmed, 3s);
  for (const auto& [partition, fingerprint] : check_.verified) {
    if (!unconfirmed.contains(partition)) check_.replaced[partition] = false;
  }
  // Fetching takes bandwidth and quota from the job, so it gets a twentieth of the time.
  const Clock::time_point now = Clock::now();
  const bool answered = check_.replaced.size() == check_.verified.size();
  if (answered || check_.awaited)
    check_.validUntil =
        now + std::clamp<Duration>(20 * (now - began), shortestValidity, longestValidity);
}

std::vector<PartitionId> TopicVerifier::takeReplaced() {
  std::vector<PartitionId> replaced;
  if (!ended_) return replaced;
  thread_.join();
  ended_ = false;
  if (check_.failure) std::rethrow_exception(check_.failure);
  for (const auto& [partition, isReplaced] : check_.replaced) {
    if (!position_->partitions.contains(partition)) continue;  // its topic has been deleted since
    PartitionPosition& at = position_->partitions.at(partition);
    if (at.verified != check_.verified.at(partition)) continue;  // its offset has been reset since
    if (isReplaced) {
      replaced.push_back(partition);
    } else {
      at.verified = check_.last.at(partition);
    }
  }
  validUntil_ = std::max(validUntil_, check_.validUntil);
  releasesHeldMessages_ = check_.awaited;
  return replaced;
}

}  // namespace osprey::detail
