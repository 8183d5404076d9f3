// Runs a job on this machine as a series of attempts.
#include "local/local_engine.hpp"

#include <fmt/format.h>

#include <osprey/detail/config/text.hpp>
#include <osprey/detail/core/log.hpp>

#include "attempt.hpp"
#include "control/serving/services.hpp"
#include "control/supervised_job.hpp"
#include "control/take_over.hpp"
#include "restart_policy.hpp"
#include "worker.hpp"

namespace osprey::detail {
namespace {

using Steady = std::chrono::steady_clock;

class LocalJob final : public SupervisedJob {
 public:
  explicit LocalJob(JobSpec spec) : SupervisedJob{std::move(spec)} {}
  ~LocalJob() override { stopAndJoin(); }

  void start() {
    if (job.settings.scaling.on()) checkCanScale();
    if (!job.takesOver.empty()) takeOver_.emplace(job);
    if (job.settings.checkpoint.on()) openStore();
    Start first = findStartFor(job);
    if (first.finished) return finishWithoutRunning(true);
    updateReport([&](RunReport& report) { report.resumedFrom = first.path; });
    for (const Resource& resource : job.topology.resources) resource.create();
    if (!first.path.empty()) logIfProgram(fmt::format("resuming from '{}'", first.path));
    attachServices(std::make_unique<Services>(*this));
    // Workers die with the thread that started them, and this one lasts as long as the job.
    supervise([this, first = std::move(first)]() mutable { runFrom(std::move(first)); });
  }

 private:
  void checkCanScale() const {
    try {
      checkRescalable();
    } catch (const Error& error) {
      throw UsageError{fmt::format("osprey.scaling.max is set, but {}", error.what())};
    }
  }

  void openStore() {
    store_.emplace(job.settings.checkpoint.folder, job.settings.checkpoint.keep, *job.disk);
  }

  Start findStartFor(const JobSpec& spec) {
    CheckpointSettings settings = spec.settings.checkpoint;
    if (checkpointLog_.checkpoints > 0 || takeOver_) settings.savepoint.clear();
    const auto onWarning = [this](const std::string& warning) { addWarning(warning); };
    const auto scratch = std::make_shared<ScratchFolder>(scratchParentOf(spec.settings));
    return findStart({spec.topology, settings, spec.config, *spec.disk, onWarning, true, scratch},
                     storeIfAny());
  }

  void runFrom(Start first) {
    RestartPolicy restarts{job.settings.restart};
    for (std::optional<Start> start = std::move(first); start;) {
      const std::shared_ptr<Deployment> now = deployment();
      try {
        Attempt{*now,
                {supervisorInbox, jobHistory, taps},
                storeIfAny(),
                checkpointLog_,
                std::move(*start)}
            .run([this] { onStarted(); });
        start = afterTasksEnded();
      } catch (const WorkerLost& loss) {
        if (takeOver_ && takeOver_->oldJobWaits()) throw;  // that job then goes on
        now->sharedCounters.reset(checkpointLog_.counts);
        if (!isOnTrial()) backOff(restarts, loss.what());
        start = isOnTrial() ? goBack(loss.what()) : findStartFor(now->job);
      } catch (...) {
        if (!isOnTrial()) throw;
        start = goBack(describeCurrentException());
      }
    }
  }

  /// Returns where the next tasks start, if the job goes on.
  std::optional<Start> afterTasksEnded() {
    if (!checkpointLog_.halted) return std::nullopt;
    checkpointLog_.suspended = supervisorInbox.taskStopMode() != StopMode::Pause;
    if (checkpointLog_.suspended) return std::nullopt;
    const SupervisorInbox::Replacement replacement = supervisorInbox.takeReplacement();
    jobHistory.enter(replacement.phase);
    change_ = {deployment(), replacement.phase};
    if (replacement.phase != JobPhase::Rescaling) change_.previous->job.disk->unlockOutputs();
    if (replacement.next) {
      Start start = findStartFor(replacement.next->job);
      switchTo(replacement.next);
      return start;
    }
    store_.reset();
    handedOver = replacement.handOver([this] {
      supervisorInbox.throwIfKilled();
      return supervisorInbox.stopMode().has_value();
    });
    checkpointLog_.suspended = handedOver;
    if (!handedOver) throw Error{"the new process has failed to start"};
    return std::nullopt;
  }

  /// Whether a failure now is that of a change, which the job can take back.
  [[nodiscard]] bool isOnTrial() const { return change_.previous && change_.failure.empty(); }

  /// Takes the change back. Nothing has been read since the checkpoint at which the job paused.
  Start goBack(const std::string& failure) {
    supervisorInbox.throwIfKilled();
    change_.failure = failure;
    const bool rescales = change_.phase == JobPhase::Rescaling;
    jobHistory.addError(
        fmt::format("cannot {}: {}", rescales ? "rescale" : "change the job", failure));
    if (!rescales) addWarning("the job goes on with its old plan: " + failure);
    if (!rescales) job.disk->unlockOutputs();
    if (!store_) openStore();
    if (deployment() != change_.previous)
      switchTo(std::make_shared<Deployment>(change_.previous->job));
    return findStartFor(change_.previous->job);
  }

  void switchTo(std::shared_ptr<Deployment> next) {
    redeploy(std::move(next));
    checkpointLog_.counts.clear();
  }

  /// Called when new tasks have stored their first checkpoint. A change is final from then on.
  void onStarted() {
    if (takeOver_) finishTakingOver(*takeOver_);
    const Change change = std::exchange(change_, {});
    if (!change.previous) return;
    job.keptConnections->closeAll();
    if (change.failure.empty() && change.phase == JobPhase::Rescaling) {
      updateReport([](RunReport& report) { ++report.rescales; });
      logIfProgram(fmt::format("the parallelism goes from {} to {}",
                               change.previous->job.settings.parallelism,
                               deployment()->job.settings.parallelism));
    } else if (change.failure.empty()) {
      retire(change.previous->job.topology);
      logIfProgram("the job goes on with its new plan");
    }
    supervisorInbox.answerReplacement(change.failure);
  }

  void finishTakingOver(TakeOver& takeOver) {
    takeOver.confirm();
    logIfProgram(fmt::format("this process has taken over {}", job.takesOver));
    if (!job.settings.ui.ports.empty()) {
      takeOver.awaitEnd();
      openDashboardLate();
    }
    takeOver_.reset();
  }

  void backOff(RestartPolicy& restarts, std::string_view loss) {
    const std::optional<Duration> pause = store_ ? restarts.nextDelay(Steady::now()) : std::nullopt;
    if (!pause) failWithoutRestart(loss);
    jobHistory.addError(std::string{loss});
    jobHistory.enter(JobPhase::Restarting);
    addWarning(
        fmt::format("{}; the job goes back to its checkpoint in {}", loss, formatDuration(*pause)));
    const Steady::time_point end = Steady::now() + *pause;
    while (!supervisorInbox.stopMode() && Steady::now() < end) {
      supervisorInbox.throwIfKilled();
      supervisorInbox.take(end - Steady::now());
    }
    suspendIfDraining();
    updateReport([](RunReport& report) { ++report.restarts; });
  }

  void addEngineCounts(RunReport& report) const override {
    report.suspended = checkpointLog_.suspended;
    report.checkpoints = checkpointLog_.checkpoints;
  }

  void release() noexcept override {
    store_.reset();
    takeOver_.reset();
  }

  CheckpointStore* storeIfAny() { return store_ ? &*store_ : nullptr; }

  /// A replacement of the tasks that is under way.
  struct Change {
    std::shared_ptr<Deployment> previous;
    JobPhase phase = JobPhase::Running;
    std::string failure{};
  };

  CheckpointLog checkpointLog_;
  Change change_;
  std::optional<TakeOver> takeOver_;  // outlives the store, whose lock the old job may need again
  std::optional<CheckpointStore> store_;
};

class LocalEngine final : public Engine {
  [[nodiscard]] std::size_t countSlots(const Settings& /*settings*/) const override {
    return usableCores();
  }

  [[nodiscard]] std::unique_ptr<Execution> start(JobSpec job) const override {
    auto execution = std::make_unique<LocalJob>(std::move(job));
    execution->start();
    return execution;
  }

  [[nodiscard]] std::unique_ptr<Worker> joinAsWorker() const override {
    return joinLocalLauncher();
  }
};

}  // namespace

const Engine& localEngine() {
  static constexpr LocalEngine engine;
  return engine;
}

}  // namespace osprey::detail
