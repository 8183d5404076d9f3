// Runs a job on this machine as a series of attempts.
#include "local/local_engine.hpp"

#include <fmt/format.h>

#include <osprey/detail/config/text.hpp>

#include "attempt.hpp"
#include "control/serving/services.hpp"
#include "control/supervised_job.hpp"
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
    const CheckpointSettings& checkpoints = job.settings.checkpoint;
    if (checkpoints.on()) store_.emplace(checkpoints.folder, checkpoints.keep, *job.disk);
    if (job.settings.scaling.on()) checkCanScale();
    Start first = findStartFor(job.topology);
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

  Start findStartFor(const Topology& topology) {
    CheckpointSettings settings = job.settings.checkpoint;
    if (checkpointLog_.checkpoints > 0) settings.savepoint.clear();
    const auto onWarning = [this](const std::string& warning) { addWarning(warning); };
    const auto scratch = std::make_shared<ScratchFolder>(scratchParentOf(job.settings));
    return findStart({topology, settings, job.config, *job.disk, onWarning, true, scratch},
                     storeIfAny());
  }

  void runFrom(Start start) {
    for (RestartPolicy restarts{job.settings.restart};;) {
      const std::shared_ptr<Deployment> now = deployment();
      try {
        Attempt{*now,
                {supervisorInbox, jobHistory, taps},
                storeIfAny(),
                checkpointLog_,
                std::move(start)}
            .run();
        if (!checkpointLog_.halted) return;
        checkpointLog_.suspended = supervisorInbox.taskStopMode() != StopMode::Pause;
        if (checkpointLog_.suspended) return;
        start = resumeRescaled(*now);
      } catch (const WorkerLost& loss) {
        now->sharedCounters.reset(checkpointLog_.counts);
        backOff(restarts, loss.what());
        start = findStartFor(now->job.topology);
      }
    }
  }

  /// Called when the tasks have ended with a checkpoint. If that checkpoint does not fit the new
  /// plan, the job continues with the old plan.
  Start resumeRescaled(const Deployment& now) {
    jobHistory.enter(JobPhase::Rescaling);
    const std::shared_ptr<Deployment> next = supervisorInbox.takeRescale();
    try {
      Start start = findStartFor(next->job.topology);
      logIfProgram(fmt::format("the parallelism goes from {} to {}", now.job.settings.parallelism,
                               next->job.settings.parallelism));
      redeploy(next);
      checkpointLog_.counts.clear();
      return start;
    } catch (const Error& error) {
      Start start = findStartFor(now.job.topology);
      jobHistory.addError(fmt::format("cannot rescale: {}", error.what()));
      supervisorInbox.refuseRescale(error.what());
      return start;
    }
  }

  /// Checks the sources before the tasks are stopped. A source that cannot resume from the latest
  /// checkpoint, for example because its file was moved, would otherwise fail the job later.
  void checkCanResume(const Topology& topology) const override {
    const CheckpointFolder folder{job.settings.checkpoint.folder};
    const std::vector<std::uint64_t> numbers = folder.numbersOf(CheckpointFolder::checkpointFile);
    if (numbers.empty()) return;
    try {
      Checkpoint latest =
          readCheckpoint(folder.pathOf(CheckpointFolder::checkpointFile, numbers.front()));
      latest.moment = Checkpoint::Moment::Running;  // a blank one is checked less strictly
      const auto quietly = [](const std::string& /*warning*/) {};
      checkSources({topology, job.settings.checkpoint, job.config, *job.disk, quietly},
                   std::move(latest));
    } catch (const DamagedCheckpoint&) {  // NOLINT(bugprone-empty-catch): it has just been pruned
    }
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

  void release() noexcept override { store_.reset(); }

  CheckpointStore* storeIfAny() { return store_ ? &*store_ : nullptr; }

  CheckpointLog checkpointLog_;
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
