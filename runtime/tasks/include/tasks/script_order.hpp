// Puts the messages from `TestStream`s that share a script in the order of that script.
#pragma once

#include <deque>
#include <map>
#include <memory>
#include <osprey/detail/core/batch.hpp>
#include <osprey/detail/core/control.hpp>

namespace osprey::detail {

/// Each sender announces the step that its next messages belong to. Those are held while another
/// sender is at an earlier step. Only the task's thread may call it.
class ScriptOrder {
 public:
  struct Message {
    std::size_t sender;
    /// Null for a control message.
    std::unique_ptr<Batch> batch;
    Control control;
  };

  /// Adds a sender whose records come from a `TestStream`.
  void add(std::size_t sender) { senders_[sender]; }
  void moveTo(std::size_t sender, std::uint64_t step);
  void end(std::size_t sender);
  /// The earliest step that a sender is at.
  [[nodiscard]] std::uint64_t step() const { return step_; }

  [[nodiscard]] bool isAhead(std::size_t sender) const;
  void hold(Message message);
  /// Removes the held message that comes first. Unless `evenIfAhead`, its step must have come.
  std::optional<Message> take(bool evenIfAhead);

 private:
  struct Sender {
    std::uint64_t step = 0;
    std::deque<Message> held;
  };

  void update();

  std::map<std::size_t, Sender> senders_;
  std::uint64_t step_ = 0;
};

}  // namespace osprey::detail
