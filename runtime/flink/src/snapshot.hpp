// Converts between Osprey's checkpoints and the state that Flink stores. docs/checkpoint_format.md
// describes the bytes. Flink distributes the key groups to the tasks. The rest of an operator's
// state goes to the coordinator, with placeholders for the key groups that have state, so that
// restoring works as on one machine.
#pragma once

#include "checkpoint/stateful_operators.hpp"
#include "frame.hpp"
#include "state/change_log.hpp"
#include "tasks/messages.hpp"

namespace osprey::detail::flink {

/// The state that the `JobCoordinator` saves for itself.
struct CoordinatorState {
  std::uint64_t run = 0;
  /// How many checkpoints that run has completed.
  std::uint64_t checkpoints = 0;
  /// The checkpoint's metadata and operators. The states of its tasks are empty.
  Checkpoint checkpoint{};
};

Frame stateFrame(const CoordinatorState& state);
CoordinatorState decodeCoordinatorState(std::string_view bytes);

/// Gives `send` the `State` frames of the operator at index `place` in its stage. It reads the runs
/// as it goes, so a key group may have several frames.
void sendStateFrames(const Topology& topology, const StatefulOperators& statefulOperators,
                     std::size_t place, TaskSnapshot saved,
                     const std::function<void(const Frame&)>& send);

/// Puts the unkeyed state of each task back into `checkpoint`, and returns the tasks' counts. Adds
/// to `missing` the names of the operators for which Flink has restored nothing.
std::vector<TaskSnapshot> restoreUnkeyedState(std::span<const std::string> entries,
                                              Checkpoint& checkpoint,
                                              std::vector<std::string>& missing);

/// Collects the keyed state that Flink restores for one operator. Its rows go to files.
class RestoredKeyGroups {
 public:
  explicit RestoredKeyGroups(std::shared_ptr<RunFolder> scratch) : rows_{std::move(scratch), {}} {}

  /// Takes the payload of a `State` frame that has keys.
  void add(std::string_view payload);
  /// Replaces the placeholders in `state`. Throws `Error` if a key group is missing.
  void moveTo(TaskState& state);

 private:
  std::map<std::pair<std::string, std::size_t>, std::string> pieces_;  // by table and key group
  ChangeLog rows_;
  std::set<std::size_t> groupsWithRows_;
};

}  // namespace osprey::detail::flink
