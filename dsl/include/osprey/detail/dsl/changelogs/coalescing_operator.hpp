// The base of the aggregations that give a changelog. It sends many changes of a key as one.
#pragma once

#include <osprey/detail/dsl/changelogs/changelog_operator.hpp>

namespace osprey::detail {

/// The operator notes which keys have changed, and sends their results when its task next flushes.
/// A result would wait in an outlet until then anyway. The watermark waits with the results.
template <class K, class State, class In>
class CoalescingOperator : public ChangelogOperator<K, State, In> {
 public:
  using ChangelogOperator<K, State, In>::ChangelogOperator;

  /// `flush` must not emit, so it asks for a call to `wake`.
  void flush() final { isDue_ = !changed_.empty(); }
  [[nodiscard]] std::optional<Timestamp> deadline() const final {
    return isDue_ ? std::optional{Timestamp::min()} : std::nullopt;
  }
  void wake(Timestamp /*now*/) final { sendChanges(); }

  /// A checkpoint does not hold the changed keys, so their results leave before a control message.
  void control(const Control& /*message*/) final { sendChanges(); }
  void finish() final { sendChanges(); }

 protected:
  void noteChange(const Hashed<K>& key, Timestamp time) {
    Timestamp& latest = changed_.at(key, [time] { return time; }).value;
    latest = std::max(latest, time);
  }

  /// Emits the current result of a key that has changed.
  virtual void sendResult(const K& key) = 0;

 private:
  /// With more keys, their states would have left the CPU cache before their results are sent.
  static constexpr std::size_t mostChangedKeys = 1024;

  /// Sends at once after a batch of one record, or of only a watermark, since the input is then
  /// slow. A simulated clock cannot wait either: `wake` would come only when the test moves it.
  void endBatch(std::size_t records) final {
    const bool mayWait = records > 1 && !this->wiring.inputs.simulated;
    if (isDue_ || !mayWait || changed_.size() >= mostChangedKeys) sendChanges();
  }

  void sendChanges() {
    StateStore& store = this->wiring.stateStore;
    for (std::size_t count = 0; const auto& [key, time] : changed_) {
      this->stamp(time);
      sendResult(key);
      if (++count % store.keysPerStep() == 0) store.trim();
    }
    changed_.clear();
    isDue_ = false;
    this->passWatermark();
  }

  KeyTable<K, Timestamp> changed_;  // with the latest time of each key's changes
  bool isDue_ = false;
};

}  // namespace osprey::detail
