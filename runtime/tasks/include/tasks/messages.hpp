// The messages between a job's launcher and the task groups that run its tasks.
#pragma once

#include <osprey/detail/core/settings.hpp>
#include <osprey/detail/core/state.hpp>

#include "tasks/properties.hpp"

namespace osprey::detail {

/// A copy of a task's `Counters` and of its user-defined metrics, at one moment.
struct Counts {
  std::uint64_t in = 0;
  std::uint64_t out = 0;
  std::uint64_t dropped = 0;
  std::uint64_t unread = 0;
  std::uint64_t sideOutput = 0;
  Duration busy{};
  Duration idle{};
  Duration blocked{};
  Timestamp watermark = Timestamp::min();
  bool idleOrEnded = false;
  SplitId slowestSplit = noSplit;
  std::uint64_t stateBytes = 0;
  std::uint64_t stateKeys = 0;
  std::uint64_t stateMemoryBytes = 0;
  std::uint64_t stateDiskBytes = 0;
  std::uint64_t queued = 0;
  std::uint64_t bad = 0;
  bool interrupted = false;
  bool holdsWatermark = false;
  bool broadcastRead = false;
  std::vector<double> cells{};
};

/// The state and the counts of one component in one task.
struct TaskSnapshot {
  std::size_t component = 0;
  std::size_t task = 0;
  TaskState state{};
  Counts counts{};
};

/// An event that a task group or a worker reports to the supervisor thread.
struct TaskEvent {
  enum class Kind : std::uint8_t {
    Alive,
    Ready,                ///< A worker has built the plan that `text` describes.
    Barrier,              ///< A task has passed a barrier. `snapshots` has its state.
    SpoutEnded,           ///< A spout's task has sent the end of its input.
    SpoutHalted,          ///< A spout's task has stopped before the end of its input.
    Drained,              ///< A bolt's task has processed all input before a drain request.
    Stop,                 ///< A part asks for the job to stop.
    CheckpointRequested,  ///< A part asks for a checkpoint.
    RecordSampled,        ///< `text` is a record for a tap, from the task in `snapshots`.
    SplitNamed,           ///< `text` is the name of `split`, in the task in `snapshots`.
    Failure,              ///< A task or a worker has failed. `text` is the message.
    UsageFailure,         ///< A failure that is a `UsageError`.
    Ended,                ///< The group's tasks have ended. `keys` has the settings they read.
  };

  Kind kind = Kind::Alive;
  std::size_t host = 0;
  std::string text{};
  std::vector<TaskSnapshot> snapshots{};
  std::vector<std::string> keys{};
  SplitId split = noSplit;
};

/// A command from the launcher to a worker.
struct WorkerCommand {
  enum class Kind : std::uint8_t { Start, SendToSpouts, SetProperty, End, Exit };

  Kind kind = Kind::Exit;
  std::vector<TaskSnapshot> states{};     // for `Start`
  Control control{};                      // for `SendToSpouts`
  StopMode stopMode = StopMode::Suspend;  // for `End`
  Properties::Change change{};
};

/// Returns send credit to the sender of a remote channel.
struct Credit {
  std::size_t channel = 0;
  std::size_t batches = 0;
  std::size_t bytes = 0;
};

}  // namespace osprey::detail
