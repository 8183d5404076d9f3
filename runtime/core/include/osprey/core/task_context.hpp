// What a spout, bolt or sink is told about the task that runs it.
#pragma once

#include <optional>
#include <osprey/config/config.hpp>
#include <osprey/core/guarantee.hpp>
#include <string>
#include <vector>

namespace osprey {
namespace detail {

class Disk;
class KeptConnections;

/// What the compiler knows about the records that flow through an operator.
struct Dataflow {
  /// At least one source upstream has declared that it never ends.
  bool endless = false;
  /// All of those sources hold stored data, such as files, and so are sure to end.
  bool bounded = false;
  /// After a crash, all of those sources give again what came after the checkpoint.
  bool replayable = true;
  /// For a source: it should read the start of each split first, so that every split has a
  /// watermark. This is set only if no operator downstream depends on the order of the splits.
  bool readsSplitStartsFirst = false;
  /// For a source: each split must be read by one task, from its start to its end.
  bool keepsSplitsWhole = false;
  /// For an operator that gives `Record`s: the only fields that are used downstream. If it is not
  /// set, any may be.
  std::optional<std::vector<std::string>> usedFields{};
  /// For a source: an `eventTime` downstream acts on its silence.
  bool silenceIsWatched = false;
  /// The operator's recovery mode. If it is not set, that is the job's.
  std::optional<Guarantee> guarantee{};
};

/// The job, as its parts see it. Any thread may call it.
class JobState {
 public:
  [[nodiscard]] virtual bool stopping() const = 0;
  [[nodiscard]] virtual bool failed() const = 0;
  virtual void stop() = 0;
  virtual void requestCheckpoint() {}
  /// `None` if the job takes no checkpoints.
  [[nodiscard]] virtual Guarantee guarantee() const = 0;
  [[nodiscard]] bool checkpointed() const { return guarantee() != Guarantee::None; }
  virtual Disk& disk() = 0;
  /// Null unless the job has tasks.
  virtual KeptConnections* keptConnections() { return nullptr; }
  /// For `shareOut`: the last run did nothing after the checkpoint that this one begins with.
  [[nodiscard]] virtual bool wasSuspended() const { return false; }
  /// For `shareOut`: the job has finished, and only asks whether its input is still the same.
  [[nodiscard]] virtual bool hasFinished() const { return false; }

 protected:
  ~JobState() = default;
};

}  // namespace detail

/// Tells a spout, bolt or sink which task runs it, and lets it stop the job. It is valid from
/// `setup` to the end of `teardown`.
class TaskContext {
 public:
  /// Osprey constructs one for each operator in each task. `config` and `job` must outlive it.
  TaskContext(std::string name, std::size_t index, std::size_t parallelism, const Config& config,
              detail::JobState& job, detail::Dataflow dataflow = {})
      : name_{std::move(name)},
        index_{index},
        parallelism_{parallelism},
        config_{&config},
        job_{&job},
        dataflow_{std::move(dataflow)} {}

  /// The operator's name.
  [[nodiscard]] const std::string& name() const { return name_; }
  /// Which of the operator's tasks this is, from 0.
  [[nodiscard]] std::size_t index() const { return index_; }
  /// How many tasks run the operator.
  [[nodiscard]] std::size_t parallelism() const { return parallelism_; }
  /// The job's configuration.
  [[nodiscard]] const Config& config() const { return *config_; }
  /// Whether the split with this number is assigned to this task, if the part's `state` is
  /// `Splits`.
  [[nodiscard]] bool owns(std::uint64_t split) const { return split % parallelism_ == index_; }
  /// Whether the job takes checkpoints.
  [[nodiscard]] bool checkpointed() const { return job_->checkpointed(); }
  /// The guarantee that the operator is configured for, which is `None` without checkpoints.
  [[nodiscard]] Guarantee guarantee() const {
    return checkpointed() ? dataflow_.guarantee.value_or(job_->guarantee()) : Guarantee::None;
  }

  // A part that waits for something outside the job should check these two regularly.
  /// Whether the job has been told to stop, or has failed.
  [[nodiscard]] bool jobStopping() const { return job_->stopping(); }
  /// Whether the job has failed. A lost worker counts as a failure.
  [[nodiscard]] bool jobFailed() const { return job_->failed(); }
  /// Stops the job's sources, as Ctrl-C does.
  void stopJob() const { job_->stop(); }
  /// Starts the next checkpoint at once, and pauses the sources until it is stored. A sink that
  /// buffers its output in memory calls this when it holds enough. Does nothing if the job takes no
  /// checkpoints.
  void requestCheckpoint() const { job_->requestCheckpoint(); }

 private:
  friend detail::Disk& diskOf(const TaskContext& task) { return task.job_->disk(); }
  friend detail::KeptConnections& keptConnectionsOf(const TaskContext& task) {
    return *task.job_->keptConnections();
  }
  friend bool wasSuspended(const TaskContext& job) { return job.job_->wasSuspended(); }
  friend bool hasFinished(const TaskContext& job) { return job.job_->hasFinished(); }
  friend const detail::Dataflow& dataflowOf(const TaskContext& task) { return task.dataflow_; }

  std::string name_;
  std::size_t index_;
  std::size_t parallelism_;
  const Config* config_;
  detail::JobState* job_;
  detail::Dataflow dataflow_;
};

}  // namespace osprey
