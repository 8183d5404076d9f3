// The Flink engine, as the launcher runs it: it submits a job and follows it to its final status.
#include <fmt/format.h>

#include <filesystem>
#include <osprey/detail/core/log.hpp>
#include <random>

#include "checkpoint/restore.hpp"
#include "child_process.hpp"
#include "control/serving/services.hpp"
#include "control/supervised_job.hpp"
#include "launcher_session.hpp"
#include "submit.hpp"

namespace osprey::detail {
namespace flink {
namespace {

std::uint64_t randomNumber() {
  std::random_device random;
  return std::uniform_int_distribution<std::uint64_t>{}(random);
}

/// Formats a cause for the user. A Java exception's class is shown without its package.
std::string describeCause(const RootCause& cause) {
  if (!cause.kind.empty()) return cause.message;
  std::string text = cause.message.substr(cause.message.rfind('.', cause.message.find(':')) + 1);
  if (text.ends_with('.')) text.pop_back();
  return text.starts_with("NoResourceAvailable") ? "too few slots: " + text : text;
}

class FlinkJob final : public SupervisedJob {
 public:
  explicit FlinkJob(JobSpec spec) : SupervisedJob{std::move(spec)} {}
  ~FlinkJob() override { stopAndJoin(); }

  void start() {
    if (!job.settings.flink.detached)
      attachServices(std::make_unique<Services>(*this), [this] { cancel(); });
    const std::optional<std::string> from = submit(cluster_, job, run_);
    if (!from) {
      checkInputsUnchanged();
      return finishWithoutRunning(true);
    }
    updateReport([&](RunReport& report) { report.resumedFrom = from.value_or(""); });
    if (!from->empty()) logIfProgram(fmt::format("resuming from '{}'", *from));
    logIfProgram(
        fmt::format("job {0} runs at {1}/#/job/running/{0}/overview", id_, cluster_.url()));
    if (job.settings.flink.detached) {
      fmt::print("{}\n", id_);
      return finishWithoutRunning(false);
    }
    session_ = std::make_unique<LauncherSession>(job, id_, run_, supervisorInbox, *deployment(),
                                                 [this] { suspendIfDraining(); });
    supervise([this] { reportOutcome(awaitEnd()); });
  }

  [[nodiscard]] bool detached() const override { return !session_; }

 private:
  using Steady = std::chrono::steady_clock;

  /// Throws if an input has changed since the job finished. Flink deletes the checkpoints of a
  /// finished job, so this can only compare the modification times of files.
  void checkInputsUnchanged() const {
    namespace fs = std::filesystem;
    std::optional<Timestamp> finished;
    std::error_code unreadable;
    for (const auto& run : fs::directory_iterator{job.settings.checkpoint.folder, unreadable}) {
      const auto time = fs::last_write_time(run.path() / "finished", unreadable);
      if (!unreadable)
        finished =
            std::max(finished.value_or(Timestamp{}), fs::file_time_type::clock::to_sys(time));
    }
    for (const Component& source : job.topology.components) {
      if (!finished || !source.recovery.inputChangedSince) continue;
      if (const std::string change = source.recovery.inputChangedSince(*finished); !change.empty())
        throw inputHasChanged(job.settings.checkpoint, source.name, change);
    }
  }

  /// Any thread may call it.
  void cancel() const {
    try {
      Cluster{job.settings.flink}.cancel(path(""));
    } catch (const Error&) {
      logWarning(fmt::format(
          "job {} could not be cancelled, and will fail for want of its launcher", id_));
    }
  }

  void cancelIfKilled() const {
    try {
      supervisorInbox.throwIfKilled();
    } catch (const Error&) {
      cancel();
      throw;
    }
  }

  /// Polls the cluster until the job ends, and returns its final status.
  std::string awaitEnd() {
    using namespace std::chrono_literals;
    for (Steady::time_point lastResponse = Steady::now();;) {
      session_->onTick();
      cancelIfKilled();
      try {
        std::string status = cluster_.get(path("/status")).at("status");
        if (status == "FINISHED" || status == "FAILED" || status == "CANCELED") return status;
        reportRestarts();
        lastResponse = Steady::now();
      } catch (const Error& error) {
        if (Steady::now() - lastResponse > job.settings.flink.timeout) {
          throw Error{
              fmt::format("lost sight of job {}: {}", id_, rootCauseOf(error.what()).message)};
        }
      }
      supervisorInbox.take(session_->status().jobEnded ? 5ms : 2 * tickInterval(job.topology));
    }
  }

  /// Reports the cause of each restart. The cluster's exception history is a few seconds behind.
  void reportRestarts() {
    const LauncherSession::Status status = session_->status();
    if (restartsReported_ + status.failovers >= status.restarts) return;
    const Json history = cluster_.get(path("/exceptions?maxExceptions=100")).at("exceptionHistory");
    const Json& newestFirst = history.at("entries");
    for (auto entry = newestFirst.rbegin(); entry != newestFirst.rend(); ++entry) {
      if (entry->at("timestamp") <= newestReportedTime_) continue;
      newestReportedTime_ = entry->at("timestamp");
      ++restartsReported_;
      const RootCause cause = rootCauseOf(entry->at("stacktrace").get<std::string>());
      jobHistory.addError(describeCause(cause));
      addWarning(describeCause(cause) + "; the job has gone back to its checkpoint");
    }
  }

  void reportOutcome(const std::string& status) {
    session_->close();
    if (status == "CANCELED") throw Error{fmt::format("job {} has been cancelled", id_)};
    if (status == "FAILED") throwJobFailure();
    const LauncherSession::Status progress = session_->status();
    if (!progress.savepoint.empty())
      logIfProgram(fmt::format("the savepoint is '{}'", progress.savepoint));
    if (!progress.jobEnded) {
      supervisorInbox.end(StopMode::Suspend);
      logIfProgram(fmt::format("job {} has been stopped from elsewhere", id_));
    }
    const bool suspended = progress.jobEnded ? !progress.savepoint.empty()
                                             : supervisorInbox.stopMode() == StopMode::Suspend;
    updateReport([&](RunReport& report) { report.suspended = suspended; });
  }

  [[noreturn]] void throwJobFailure() {
    const Json::json_pointer pointer{"/job-execution-result/failure-cause/stack-trace"};
    const std::string trace = cluster_.get(path("/execution-result")).value(pointer, "no cause");
    const RootCause cause = rootCauseOf(trace);
    if (cause.kind == "Failure") throw Error{cause.message};
    if (cause.kind == "Failure$Misuse") throw UsageError{cause.message};
    if (cause.kind == "Failure$Loss") failWithoutRestart(cause.message);
    const std::string message = "Flink has failed the job: " + describeCause(cause);
    if (trace.find("suppressed by ExponentialDelay") != std::string::npos)
      failWithoutRestart(message);
    throw Error{message};
  }

  void addEngineCounts(RunReport& report) const override {
    if (!session_) return;
    LauncherSession::Status progress = session_->status();
    report.restarts = progress.restarts;
    report.checkpoints = progress.checkpoints;
    std::ranges::move(progress.warnings, std::back_inserter(report.warnings));
  }

  void release() noexcept override {
    if (session_) session_->close();
  }

  [[nodiscard]] std::string path(const char* rest) const { return "/jobs/" + id_ + rest; }

  Cluster cluster_{job.settings.flink};
  std::uint64_t run_ = randomNumber();
  std::string id_ = jobIdOf(run_);
  std::unique_ptr<LauncherSession> session_;
  std::uint64_t restartsReported_ = 0;
  std::int64_t newestReportedTime_ = 0;
};

class FlinkEngine final : public Engine {
  [[nodiscard]] std::size_t countSlots(const Settings& settings) const override {
    return freeSlots(settings.flink);
  }

  [[nodiscard]] std::unique_ptr<Execution> start(JobSpec job) const override {
    auto execution = std::make_unique<FlinkJob>(std::move(job));
    execution->start();
    return execution;
  }

  [[nodiscard]] std::unique_ptr<Worker> joinAsWorker() const override { return joinTaskManager(); }
};

}  // namespace
}  // namespace flink

const Engine* ospreyFlinkEngine() {
  static constexpr flink::FlinkEngine engine;
  return &engine;
}

}  // namespace osprey::detail
