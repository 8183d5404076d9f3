// The base class of a running job on any engine. It handles requests, the report and shutdown.
#pragma once

#include <condition_variable>

#include "control/engine.hpp"
#include "control/job_history.hpp"
#include "control/job_totals.hpp"
#include "control/plan_change.hpp"
#include "control/signal_listener.hpp"
#include "control/taps.hpp"

namespace osprey::detail {

/// The services that monitor and control a job from outside. They are destroyed when the job has
/// ended.
class JobServices {
 public:
  virtual ~JobServices() = default;
  /// Starts to answer requests.
  virtual void open() = 0;
  /// Empty if there is no dashboard.
  [[nodiscard]] virtual std::string dashboardUrl() const = 0;
  /// For a job that takes another over: opens the dashboard, whose port that job has had until now.
  virtual void openDashboardLate() = 0;
  /// Is called when the job has been given another plan.
  virtual void onPlanChanged() = 0;
};

class SupervisedJob : public Execution {
 public:
  SupervisedJob(const SupervisedJob&) = delete;
  SupervisedJob& operator=(const SupervisedJob&) = delete;

  void stop() final { supervisorInbox.end(job.settings.stopMode()); }
  void drain() final { supervisorInbox.end(StopMode::Drain); }
  std::string savepoint(std::string path) final;
  void rescale(std::size_t parallelism) final;
  void set(const std::string& key, const std::string& text) final;
  [[nodiscard]] std::string dashboardUrl() const final;
  void wait() final;
  [[nodiscard]] RunReport report() const final;
  [[nodiscard]] int interruption() const final;

  // These are for the job's services, and are thread-safe.
  [[nodiscard]] std::shared_ptr<Deployment> deployment() const;
  /// The report without the parts that need the shared counters: operators, metrics and their
  /// warnings.
  [[nodiscard]] RunReport basicReport() const;
  /// The totals of the earlier deployments.
  [[nodiscard]] JobTotals earlier() const;
  [[nodiscard]] JobHistory::View readHistory() const;
  /// Throws `Error` with the reason if the job cannot be rescaled at all.
  void checkRescalable() const;
  /// Requests a rescale and does not wait for it. The job must be rescalable. If this throws
  /// `Error`, the job has not paused.
  std::future<SupervisorInbox::Answer> requestRescale(std::size_t parallelism);
  /// Moves the job to the pipeline in `file`, if `confirm` returns true for the changes. Throws
  /// `Error` if it cannot, and the job then goes on with its old plan.
  void changePlan(const std::string& file, const std::function<bool(const PlanChange&)>& confirm);
  /// Throws `Error` with the reason if a process with this checkpoint folder cannot take the job
  /// over.
  void checkCanHandOver(const std::string& folder) const;
  /// Pauses the job for `Replacement::handOver`. Returns once it has ended, or goes on.
  SupervisorInbox::Answer handOver(decltype(SupervisorInbox::Replacement::handOver) toSuccessor);
  [[nodiscard]] std::optional<StopMode> stopMode() const { return supervisorInbox.stopMode(); }
  /// Stops the job as SIGTERM does, with the same exit status.
  void terminate() { supervisorInbox.end(job.settings.stopMode(), SIGTERM); }
  void kill() { supervisorInbox.kill(); }
  /// Has the supervisor thread pass a change of a property on to the workers.
  void onPropertyChanged() { supervisorInbox.push({}); }
  /// Logs the warning, and adds it to the report.
  void addWarning(const std::string& warning);
  /// Logs the message, unless the job is embedded.
  void logIfProgram(std::string_view message) const;

  Taps taps;

 protected:
  explicit SupervisedJob(JobSpec spec);
  ~SupervisedJob() override;

  /// Keeps the services until the job ends. Unless the job is embedded, also starts to handle
  /// signals and show progress. `beforeAbort` is called before a second signal ends the process.
  void attachServices(std::unique_ptr<JobServices> services,
                      std::function<void()> beforeAbort = {});
  /// Starts the supervisor thread, which calls `work`. The job ends when `work` returns or throws.
  void supervise(std::function<void()> work);
  /// Ends the job without running any task.
  void finishWithoutRunning(bool alreadyFinished);
  /// Stops the job and waits for it. The destructor of a derived class must call it.
  void stopAndJoin();

  /// Calls `change(report)` under the lock.
  template <class Change>
  void updateReport(Change change) {
    const std::scoped_lock lock{mutex_};
    change(report_);
  }
  /// Switches to the new deployment, whose counters start from zero. No task may be running.
  void redeploy(std::shared_ptr<Deployment> next);
  /// Destroys the user's code in a plan that will not run again.
  void retire(const Topology& topology);
  void openDashboardLate();
  /// Call it when the job goes back to a checkpoint. A drain from there would finish the job
  /// without the records that it had read after that checkpoint.
  void suspendIfDraining();
  /// Throws the `Error` for a lost process, when the job is not allowed to restart.
  [[noreturn]] void failWithoutRestart(std::string_view loss) const;

  /// The job as it was started. The job of a later deployment has the same settings for its
  /// process and its checkpoint folder.
  const JobSpec job;
  SupervisorInbox supervisorInbox;
  JobHistory jobHistory;
  /// Another process has taken the job over. Only the supervisor thread may use it.
  bool handedOver = false;

 private:
  /// Adds the engine's own counts to the report. Must be thread-safe.
  virtual void addEngineCounts(RunReport& report) const = 0;
  /// Throws `Error` with the reason if the job's tasks cannot be replaced. `howInstead` is for an
  /// engine that cannot do that.
  void checkReplaceable(std::string_view howInstead) const;
  /// Throws `Error` unless the job is in the phase `Running`.
  void checkRunning() const;
  /// Releases the engine's resources. Called when all tasks have ended.
  virtual void release() noexcept = 0;
  void finish(std::exception_ptr failure);
  [[nodiscard]] JobTotals currentTotals() const;

  const std::chrono::steady_clock::time_point started_ = std::chrono::steady_clock::now();
  std::mutex planning_;  // held while the parts are planned again, or released

  mutable std::mutex mutex_;  // guards this group
  std::condition_variable finished_;
  RunReport report_;
  std::string dashboardUrl_;
  std::shared_ptr<Deployment> deployment_;
  JobTotals earlier_;
  std::optional<std::chrono::steady_clock::time_point> ended_;
  std::exception_ptr failure_;
  bool over_ = false;

  std::unique_ptr<JobServices> services_;
  std::optional<SignalListener> signalListener_;
  std::jthread supervisor_;
};

}  // namespace osprey::detail
