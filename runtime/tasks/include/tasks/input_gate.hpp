// Merges the streams of all the senders to a stage into one input.
#pragma once

#include <osprey/detail/core/frontier.hpp>
#include <set>

#include "tasks/script_order.hpp"
#include "tasks/stage.hpp"

namespace osprey::detail {

/// Forwards the minimum of the senders' watermarks and of their simulated clocks. The input is idle
/// once all senders are idle, and has caught up for as long as all have. The splits of different
/// senders get different ids, so that `eventTime` keeps a watermark for each. Only the task's
/// thread may call it.
class InputGate {
 public:
  /// `links` has the link of each sender. The arguments must outlive the gate.
  InputGate(Stage& stage, const Topology& topology, std::span<const std::size_t> links);

  void accept(std::size_t sender, Batch& batch);
  /// Does not forward the end of input. The engine gives that to the stage once `ended` is true.
  void accept(std::size_t sender, const Control& message);
  [[nodiscard]] bool ended() const { return sending_ == 0; }
  /// Forwards the messages that wait for their step of a script, since a checkpoint must cover
  /// them.
  void beforeCheckpointMessage() { forwardHeld(true); }

  /// Holds the sender's watermarks back until `release`. Its records still pass.
  void withhold(std::size_t sender);
  void release();

  /// Maps a merged split id back to its sender and the sender's own split id. `senders` is the
  /// number of senders that the gate has.
  static std::pair<std::size_t, SplitId> unmerged(SplitId split, std::size_t senders);

 private:
  struct Sender {
    const Link* link;
    std::set<SplitId> splits;  // the sender's open splits
    std::optional<Timestamp> withheld{};
    /// The time for which it has caught up, and that has not been forwarded. Empty once it has
    /// ended.
    std::optional<Duration> caughtUp = Duration::zero();
  };

  void forward(std::size_t sender, Batch& batch);
  void forward(std::size_t sender, const Control& message);
  void forwardHeld(bool evenIfAhead);
  void addCaughtUp(std::size_t sender, Duration span);
  [[nodiscard]] SplitId merged(std::size_t sender, SplitId split) const;
  void end(std::size_t sender);
  void raise(Timestamp watermark);
  void publish();

  Stage* stage_;
  std::vector<Sender> senders_;
  std::size_t sending_;
  std::size_t readFirst_ = 0;  // the unfinished senders of a broadcast that is read first
  Frontier watermarks_;
  Frontier clocks_;
  ScriptOrder script_;
  // The values that were last forwarded to the stage.
  Timestamp watermark_ = Timestamp::min();
  Timestamp clock_ = Timestamp::min();
  std::uint64_t scriptStep_ = 0;
  bool idle_ = false;
};

}  // namespace osprey::detail
