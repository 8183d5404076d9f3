// Detects a topic that is deleted and re-created while a task reads it.
//
// librdkafka continues at the old offsets, and reports nothing if the new topic has them. So a task
// emits messages only while a recent check has confirmed its fingerprints. If a message of the new
// topic does arrive within that time, the next check detects it, and so does a resumed job, because
// both use a fingerprint from before the last check.
#pragma once

#include <osprey/detail/core/event.hpp>
#include <thread>

#include "fingerprint_reader.hpp"

namespace osprey::detail {

/// Only the task's thread may call it. Each check runs on a thread of its own.
class TopicVerifier {
 public:
  /// Keeps each `verified` of `position` up to date, sets `wakeup` after each check, and cancels a
  /// check when `closed` is set. The arguments must outlive the verifier.
  TopicVerifier(const KafkaSettings& settings, TopicPosition& position, const Event& wakeup,
                const Event& closed);

  /// Whether the task may emit the messages that it has fetched. If not, `wakeup` is set later.
  bool allowsMessages();
  /// Starts a check, unless the last one is recent.
  void checkIfDue();
  /// Applies the result of a finished check, and returns the partitions that have been replaced.
  std::vector<PartitionId> takeReplaced();

 private:
  using Clock = std::chrono::steady_clock;

  struct Check {
    /// Each partition's `verified` and `last`, as they were at the start.
    Fingerprints verified{};
    Fingerprints last{};
    /// Whether the task holds back messages until this check ends. It fetched them before the
    /// start.
    bool awaited = false;

    std::map<PartitionId, bool> replaced{};
    Clock::time_point validUntil{};
    std::exception_ptr failure{};
  };

  void start(bool awaited);
  void run();

  const KafkaSettings* settings_;
  TopicPosition* position_;
  const Event* wakeup_;
  const Event* closed_;
  Clock::time_point validUntil_;
  bool releasesHeldMessages_ = false;

  // The check's thread owns the next two members until it sets `ended_`.
  std::unique_ptr<FingerprintReader> reader_;
  Check check_;
  std::atomic<bool> ended_ = false;
  std::jthread thread_;
};

}  // namespace osprey::detail
