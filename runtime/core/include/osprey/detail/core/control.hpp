// Messages that travel among the batches and keep their place there.
#pragma once

#include <cstdint>
#include <osprey/core/time.hpp>

namespace osprey::detail {

/// Watermarks are not control messages. They travel inside batches, as marks.
struct Control {
  enum class Kind : std::uint8_t {
    Idle,         ///< The sender no longer holds the watermark back.
    Active,       ///< The sender holds the watermark back again.
    SplitOpened,  ///< `id` is the split.
    SplitEnded,   ///< `id` is the split.
    ClockMoved,   ///< A simulated clock now reads `time`.
    ScriptStep,   ///< What follows belongs to step `id` of a script that `TestStream`s share.
    CaughtUp,     ///< The source has had nothing to read for `span` more.
    Barrier,      ///< What came before belongs to checkpoint `id`.
    Completion,   ///< Checkpoint `id` is stored.
    End,          ///< No record follows. With checkpoints, barriers and completions do.
  };

  Kind kind = Kind::End;
  std::uint64_t id = 0;
  Timestamp time{};
  /// For a barrier or a completion: the job ends with this checkpoint.
  bool last = false;
  /// For a barrier: the spouts read nothing until its completion.
  bool pauses = false;
  /// For the last barrier: the next plan lacks an asynchronous operator, so calls should end first.
  bool endsCalls = false;
  Duration span{};
};

}  // namespace osprey::detail
