#include "checkpoint/restore.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <osprey/detail/core/failure.hpp>
#include <osprey/detail/core/log.hpp>

#include "checkpoint/migration.hpp"
#include "checkpoint/stateful_operators.hpp"
#include "rescale.hpp"

namespace osprey::detail {
namespace {

/// Restores one checkpoint. It is also the `JobState` that `shareOut` sees, before there are tasks.
class Restorer final : JobState {
 public:
  Restorer(const RestoreContext& job, const Checkpoint& checkpoint)
      : job_{&job},
        topology_{&job.topology},
        operators_{statefulOperatorsOf(job.topology)},
        path_{checkpoint.path},
        isInitial_{checkpoint.moment == Checkpoint::Moment::Initial},
        wasSuspended_{checkpoint.moment == Checkpoint::Moment::Last} {}

  JobStates all(std::vector<OperatorState> operators, bool hasCrashed) {
    std::map<std::size_t, OperatorState> saved;
    checkRemovedHaveNoCalls(operators);
    if (!path_.empty()) saved = match(std::move(operators));
    JobStates states;
    for (std::size_t index = 0; index < topology_->components.size(); ++index) {
      const Component& component = topology_->components[index];
      auto own = saved.extract(index);
      const bool fromPresent =
          hasCrashed && component.inputs.dataflow.guarantee == Guarantee::AtMostOnce;
      if (!component.stateful()) {
        states.emplace_back(component.parallelism);
        for (TaskState& task : states.back()) task.finished = true;
      } else if (own.empty()) {
        if (!path_.empty() && !isInitial_) job_->warn(component.name + " is new, and has no state");
        states.push_back(freshStates(index));
      } else {
        if (fromPresent && !component.isSpout() && !component.isSink()) clearTables(own.mapped());
        states.push_back(restoredStates(index, std::move(own.mapped())));
      }
      for (TaskState& task : states.back()) task.skipsToPresent = fromPresent;
    }
    propagateFinished(states);
    setCombinerWatermarks(states);
    return states;
  }

  /// Returns the names of the operators that would get their state back.
  std::set<std::string> checkFits(std::vector<OperatorState> operators) {
    std::set<std::string> kept;
    for (auto& [index, saved] : match(std::move(operators))) {
      const std::string name = saved.name;
      try {
        checkTypes(index, saved);
        if (topology_->components[index].isSpout()) convertAndShare(index, std::move(saved));
        kept.insert(name);
      } catch (...) {
        refuseUnlessDiscarded(name);
      }
    }
    return kept;
  }

  void checkSourcesOfFinished(std::vector<OperatorState> operators) {
    hasFinished_ = true;
    for (OperatorState& saved : operators) {
      for (const auto& [index, now] : operators_) {
        if (now.name != saved.name || !topology_->components[index].isSpout()) continue;
        restoredStates(index, std::move(saved));
        break;
      }
    }
  }

 private:
  [[nodiscard]] bool isRemoved(const OperatorState& saved) const {
    return std::ranges::count(job_->settings.removed, saved.name) > 0;
  }

  void checkRemovedHaveNoCalls(const std::vector<OperatorState>& operators) const {
    const auto hasCalls = [](const TaskState& task) {
      return std::ranges::any_of(std::array{"calls", "requests", "openBatch"}, [&](auto name) {
        const SavedTable* const table = task.find(name);
        return table != nullptr && !std::ranges::all_of(table->pieces, &std::string::empty);
      });
    };
    for (const OperatorState& saved : operators) {
      if (!isRemoved(saved) || std::ranges::none_of(saved.tasks, hasCalls)) continue;
      throw Error{fmt::format(
          "{0} cannot be removed while records wait for its calls. To keep them, first apply a "
          "plan "
          "in which it has another url, or has retryFor: 0s and its failures are read. To lose "
          "them, list {0} in osprey.checkpoint.discard",
          saved.name)};
    }
  }

  std::map<std::size_t, OperatorState> match(std::vector<OperatorState> operators) {
    std::erase_if(operators, std::bind_front(&Restorer::isRemoved, this));
    if (isInitial_) return matchLoosely(operators_, std::move(operators));
    try {
      return matchOperators(operators_, std::move(operators),
                            [&](const std::string& name) { return mayDiscard(name); });
    } catch (const Error& mismatch) {
      throw Error{fmt::format("cannot resume from '{}': {}", path_, mismatch.what())};
    }
  }

  /// Whether to discard state that does not fit. An initial checkpoint records only how the job
  /// found its inputs and outputs, so its state is always discarded if it does not fit.
  bool mayDiscard(const std::string& name) {
    if (isInitial_) return true;
    const bool listed = std::ranges::count(job_->settings.discard, name) > 0;
    if (listed) job_->warn(fmt::format("the state of {} no longer fits, and is discarded", name));
    return listed;
  }

  static void clearTables(OperatorState& saved) {
    for (TaskState& task : saved.tasks) task = {task.finished, task.watermark, {}};
  }

  std::vector<TaskState> freshStates(std::size_t index) {
    try {
      return share(index, {});
    } catch (...) {
      const TaskContext where{topology_->components[index].name, 0, 1, job_->config, *this};
      std::rethrow_exception(failureOf(where, std::current_exception(), *topology_));
    }
  }

  std::vector<TaskState> restoredStates(std::size_t index, OperatorState saved) {
    const std::string name = saved.name;
    try {
      checkTypes(index, saved);
      return convertAndShare(index, std::move(saved));
    } catch (...) {
      if (hasFinished_) throw inputHasChanged(job_->settings, name, describeCurrentException());
      refuseUnlessDiscarded(name);
      return freshStates(index);
    }
  }

  /// Call it while handling the exception that says why the operator's state does not fit.
  void refuseUnlessDiscarded(const std::string& name) {
    if (mayDiscard(name)) return;
    throw Error{fmt::format("cannot resume {} from '{}': {}. {}", name, path_,
                            describeCurrentException(), howToDiscard(name))};
  }

  void checkTypes(std::size_t index, const OperatorState& saved) const {
    checkFit(saved, operators_.at(index));
    for (const TaskState& task : saved.tasks)
      checkTables(task, topology_->components[index].recovery.state, job_->hasKeyedState);
  }

  std::vector<TaskState> convertAndShare(std::size_t index, OperatorState saved) {
    const StateSpec& spec = topology_->components[index].recovery.state;
    for (TaskState& task : saved.tasks)
      migrateTables(task, spec, job_->hasKeyedState ? Tables::All : Tables::Unkeyed, job_->scratch);
    std::vector<TaskState> states = share(index, std::move(saved));
    for (TaskState& task : states) {
      if (job_->hasKeyedState) movePiecesToRows(task, spec);
    }
    return states;
  }

  std::vector<TaskState> share(std::size_t index, OperatorState saved) {
    const Component& component = topology_->components[index];
    const bool global = firstTaskGetsAll(*topology_, index);
    const TaskContext context{component.name, 0,     component.parallelism,
                              job_->config,   *this, component.inputs.dataflow};
    return rescale(std::move(saved), operators_.at(index), component, global, context);
  }

  /// A task has finished only if all its senders have. This decides it for stateless tasks.
  void propagateFinished(JobStates& states) const {
    for (bool changed = true; std::exchange(changed, false);) {
      for (const Link& link : topology_->links) {
        for (std::size_t from = 0; from < states[link.from].size(); ++from) {
          for (std::size_t to = 0; to < states[link.to].size(); ++to) {
            if (states[link.from][from].finished || !link.reaches(from, to)) continue;
            changed |= std::exchange(states[link.to][to].finished, false);
          }
        }
      }
    }
    // A spout's `shareOut` may have given work to a task that had finished.
    for (const auto& [index, entry] : operators_) {
      const Component& component = topology_->components[index];
      if (!component.isSpout() || !component.recovery.state.shareOut) continue;
      if (std::ranges::all_of(states[index], &TaskState::finished)) continue;
      for (TaskState& task : states[index]) task.finished = false;
    }
  }

  /// Gives each combiner the highest watermark of its operator, so that it does not fold a record
  /// into a window that has ended.
  void setCombinerWatermarks(JobStates& states) const {
    for (std::size_t index = 0; index < states.size(); ++index) {
      const std::optional<std::size_t> combined = topology_->components[index].combinerFor;
      if (!combined) continue;
      const auto furthest = std::ranges::max_element(states[*combined], {}, &TaskState::watermark);
      for (TaskState& task : states[index]) task.watermark = furthest->watermark;
    }
  }

  [[nodiscard]] bool stopping() const override { return false; }
  [[nodiscard]] bool failed() const override { return false; }
  void stop() override { throw Error{"a job cannot be stopped before it has tasks"}; }
  [[nodiscard]] Guarantee guarantee() const override { return job_->settings.effectiveGuarantee(); }
  [[nodiscard]] bool wasSuspended() const override { return wasSuspended_; }
  [[nodiscard]] bool hasFinished() const override { return hasFinished_; }
  Disk& disk() override { return job_->disk; }

  const RestoreContext* job_;
  const Topology* topology_;
  StatefulOperators operators_;
  std::string path_;  // empty on a first run
  bool isInitial_;
  bool wasSuspended_;
  bool hasFinished_ = false;
};

}  // namespace

JobStates restore(const RestoreContext& job, std::optional<Checkpoint> checkpoint,
                  bool hasCrashed) {
  Checkpoint saved = std::move(checkpoint).value_or(Checkpoint{});
  return Restorer{job, saved}.all(std::move(saved.operators), hasCrashed);
}

std::set<std::string> checkFits(const RestoreContext& job, Checkpoint checkpoint) {
  checkpoint.moment = Checkpoint::Moment::Running;  // an initial one would be checked less strictly
  return Restorer{job, checkpoint}.checkFits(std::move(checkpoint.operators));
}

void checkSourcesOfFinished(const RestoreContext& job, Checkpoint checkpoint) {
  Restorer{job, checkpoint}.checkSourcesOfFinished(std::move(checkpoint.operators));
}

Error inputHasChanged(const CheckpointSettings& settings, std::string_view source,
                      std::string_view how) {
  return Error{fmt::format(
      "the job has already finished, as '{}' shows, but its results may not be those of the input "
      "that {} has now: {}. To run it again, give it a new checkpoint folder",
      settings.folder, source, how)};
}

}  // namespace osprey::detail
