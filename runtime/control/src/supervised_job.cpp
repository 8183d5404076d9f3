#include "control/supervised_job.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <osprey/detail/config/text.hpp>
#include <osprey/detail/core/log.hpp>
#include <osprey/detail/core/log_context.hpp>

namespace osprey::detail {

SupervisedJob::SupervisedJob(JobSpec spec)
    : job{std::move(spec)}, deployment_{std::make_shared<Deployment>(job)} {}

SupervisedJob::~SupervisedJob() = default;

std::string SupervisedJob::savepoint(std::string path) {
  if (!job.settings.checkpoint.on()) {
    throw Error{"cannot take a savepoint: the job has no --checkpoint-dir"};
  }
  SupervisorInbox::Answer answer = supervisorInbox.requestSavepoint(std::move(path)).get();
  if (!answer.failure.empty()) throw Error{answer.failure};
  return std::move(answer.path);
}

void SupervisedJob::checkReplaceable(std::string_view howInstead) const {
  if (const EngineTraits& engine = job.settings.engine; !engine.rescales)
    throw Error{
        fmt::format("on {}, stop the job, and start it again {}", engine.title, howInstead)};
  if (!job.settings.checkpoint.on()) throw Error{"the job has no --checkpoint-dir"};
  const std::shared_ptr<Deployment> now = deployment();
  for (const Component& component : now->job.topology.components) {
    if (component.recovery.whyNotRestartable.empty()) continue;
    throw Error{fmt::format("{} would not go on where it left off, since {}", component.name,
                            component.recovery.whyNotRestartable)};
  }
}

void SupervisedJob::checkRunning() const {
  if (const JobPhase phase = readHistory().phase; phase != JobPhase::Running)
    throw Error{fmt::format("the job is {}", nameOf(phase))};
}

void SupervisedJob::checkRescalable() const {
  checkReplaceable("with another --parallelism");
  if (std::ranges::none_of(deployment()->job.topology.components, &Component::usesJobParallelism)) {
    throw Error{"none of the job's operators follows --parallelism"};
  }
}

std::future<SupervisorInbox::Answer> SupervisedJob::requestRescale(std::size_t parallelism) {
  const std::scoped_lock lock{planning_};
  checkRunning();
  const std::shared_ptr<Deployment> now = deployment();
  Settings settings = now->job.settings;
  settings.parallelism = parallelism;
  auto next = std::make_shared<Deployment>(now->job.recompile(settings));
  checkCanResume(next->job);  // so that the job does not pause for nothing
  return supervisorInbox.requestReplacement({JobPhase::Rescaling, std::move(next)});
}

void SupervisedJob::changePlan(const std::string& file,
                               const std::function<bool(const PlanChange&)>& confirm) {
  std::unique_lock lock{planning_};
  checkRunning();
  checkReplaceable("with the new file");
  PlanChange change = preparePlanChange(deployment()->job, file);
  if (!confirm(change)) return;
  for (const Resource& resource : change.next.topology.resources) resource.create();
  auto answer = supervisorInbox.requestReplacement(
      {JobPhase::Changing, std::make_shared<Deployment>(std::move(change.next)),
       change.removesCalls});
  lock.unlock();
  if (const std::string failure = answer.get().failure; !failure.empty()) throw Error{failure};
}

void SupervisedJob::checkCanHandOver(const std::string& folder) const {
  checkRunning();
  checkReplaceable("with the new build");
  const std::string& own = job.settings.checkpoint.folder;
  if (std::error_code missing; !std::filesystem::equivalent(folder, own, missing))
    throw Error{
        fmt::format("it must be given that job's --checkpoint-dir, '{}'", toAbsolutePath(own))};
  const std::shared_ptr<Deployment> now = deployment();
  for (const Component& component : now->job.topology.components) {
    if (component.recovery.whyNotResumable.empty()) continue;
    throw Error{fmt::format("{} would not go on in another process, since {}", component.name,
                            component.recovery.whyNotResumable)};
  }
}

SupervisorInbox::Answer SupervisedJob::handOver(
    decltype(SupervisorInbox::Replacement::handOver) toSuccessor) {
  return supervisorInbox.requestReplacement({.handOver = std::move(toSuccessor)}).get();
}

void SupervisedJob::rescale(std::size_t parallelism) {
  const ScalingSettings& scaling = job.settings.scaling;
  const std::size_t most = scaling.on() ? scaling.most : maxParallelism;
  if (parallelism < scaling.least || parallelism > most) {
    throw UsageError{fmt::format("cannot rescale to {}: {} allows from {} to {}", parallelism,
                                 scaling.on() ? "osprey.scaling" : "Osprey", scaling.least, most)};
  }
  std::string failure;
  try {
    checkRescalable();
    if (parallelism == deployment()->job.settings.parallelism &&
        readHistory().phase == JobPhase::Running)
      return;
    failure = requestRescale(parallelism).get().failure;
  } catch (const Error& error) {
    failure = error.what();
  }
  if (!failure.empty()) throw Error{"cannot rescale: " + failure};
}

void SupervisedJob::set(const std::string& key, const std::string& text) {
  if (const EngineTraits& engine = job.settings.engine; !engine.changesProperties)
    throw UsageError{fmt::format("a property cannot be changed on {}", engine.title)};
  deployment()->job.properties->set(key, text);
  onPropertyChanged();
}

std::string SupervisedJob::dashboardUrl() const {
  const std::scoped_lock lock{mutex_};
  return dashboardUrl_;
}

void SupervisedJob::wait() {
  std::unique_lock lock{mutex_};
  finished_.wait(lock, [&] { return over_; });
  if (failure_) std::rethrow_exception(failure_);
}

RunReport SupervisedJob::report() const {
  RunReport report = basicReport();
  const JobTotals sums = currentTotals();
  report.operators = sums.operators();
  report.metrics = sums.metrics();
  std::ranges::move(sums.warnings(), std::back_inserter(report.warnings));
  return report;
}

int SupervisedJob::interruption() const {
  const int signal = supervisorInbox.signal();
  if (signal == 0 || basicReport().suspended) return 0;
  const std::shared_ptr<Deployment> now = deployment();
  const AllCounts counts = now->read();
  bool interrupted = false;
  for (std::size_t index = 0; const Component& component : now->job.topology.components) {
    if (component.inputs.dataflow.endless) return 0;
    // Ctrl-C also ends the writer of a pipe, so the pipe looks as if it had reached its end.
    interrupted |= component.isSpout() && component.recovery.readsLiveInput;
    interrupted |= std::ranges::any_of(counts[index++], &Counts::interrupted);
  }
  return interrupted ? signal : 0;
}

RunReport SupervisedJob::basicReport() const {
  std::unique_lock lock{mutex_};
  RunReport report = report_;
  report.elapsed = ended_.value_or(std::chrono::steady_clock::now()) - started_;
  lock.unlock();
  report.stopped = supervisorInbox.stopMode().has_value();
  addEngineCounts(report);
  return report;
}

std::shared_ptr<Deployment> SupervisedJob::deployment() const {
  const std::scoped_lock lock{mutex_};
  return deployment_;
}

JobHistory::View SupervisedJob::readHistory() const {
  JobHistory::View view = jobHistory.read();
  if (view.phase != JobPhase::Running) return view;
  view.phase = supervisorInbox.stopMode() ? JobPhase::Stopping
                                          : supervisorInbox.requestedPhase().value_or(view.phase);
  return view;
}

JobTotals SupervisedJob::earlier() const {
  const std::scoped_lock lock{mutex_};
  return earlier_;
}

JobTotals SupervisedJob::currentTotals() const {
  const std::scoped_lock lock{mutex_};
  return {*deployment_, earlier_};
}

void SupervisedJob::redeploy(std::shared_ptr<Deployment> next) {
  std::unique_lock lock{mutex_};
  const bool isOtherPlan = next->job.properties != deployment_->job.properties;
  earlier_ = JobTotals{*deployment_, earlier_};
  next->continueFrom(*deployment_);
  Taps::requestFromAll(*next);
  deployment_ = std::move(next);
  lock.unlock();
  if (isOtherPlan) services_->onPlanChanged();
}

void SupervisedJob::retire(const Topology& topology) {
  const std::scoped_lock lock{planning_};
  topology.releaseUserCode();
}

void SupervisedJob::openDashboardLate() {
  services_->openDashboardLate();
  const std::scoped_lock lock{mutex_};
  dashboardUrl_ = services_->dashboardUrl();
}

void SupervisedJob::attachServices(std::unique_ptr<JobServices> services,
                                   std::function<void()> beforeAbort) {
  services_ = std::move(services);
  dashboardUrl_ = services_->dashboardUrl();
  if (job.role != Role::Program) return;
  signalListener_.emplace(
      job.settings, supervisorInbox,
      [this] { return currentTotals().totals(std::chrono::steady_clock::now() - started_); },
      std::move(beforeAbort));
}

void SupervisedJob::supervise(std::function<void()> work) {
  services_->open();
  supervisor_ = startThread([this, work = std::move(work)] {
    try {
      work();
      finish(nullptr);
    } catch (...) {
      finish(std::current_exception());
    }
  });
}

void SupervisedJob::finishWithoutRunning(bool alreadyFinished) {
  report_.alreadyFinished = alreadyFinished;
  if (alreadyFinished) {
    logIfProgram(fmt::format(
        "the job has already finished, as '{}' shows. To run it again, give it a new checkpoint "
        "folder",
        job.settings.checkpoint.folder));
  }
  finish(nullptr);
}

void SupervisedJob::stopAndJoin() {
  stop();
  if (supervisor_.joinable()) return supervisor_.join();
  services_.reset();
  signalListener_.reset();
  job.topology.releaseUserCode();
  job.disk->unlockOutputs();
}

void SupervisedJob::addWarning(const std::string& warning) {
  logWarning(warning);
  updateReport([&](RunReport& report) { report.warnings.push_back(warning); });
}

void SupervisedJob::suspendIfDraining() {
  if (supervisorInbox.suspendInstead())
    addWarning("the drain has been cut short, so the job is suspended instead");
}

void SupervisedJob::failWithoutRestart(std::string_view loss) const {
  if (!job.settings.checkpoint.on()) {
    throw Error{fmt::format("{}. With --checkpoint-dir, a job can go on after that", loss)};
  }
  const RestartSettings& restart = job.settings.restart;
  throw Error{fmt::format("{}, and osprey.restart.limit allows no more than {} restarts in {}",
                          loss, restart.limit, formatDuration(restart.window))};
}

void SupervisedJob::logIfProgram(std::string_view message) const {
  if (job.role == Role::Program) logInfo(message);
}

void SupervisedJob::finish(std::exception_ptr failure) {
  try {
    if (failure) std::rethrow_exception(failure);
    supervisorInbox.close("the job has ended");
  } catch (...) {
    jobHistory.addError(describeCurrentException());
    supervisorInbox.close("the job has failed: " + describeCurrentException());
  }
  signalListener_.reset();
  job.keptConnections->closeAll();
  release();
  const bool suspended = basicReport().suspended;
  {
    const std::scoped_lock lock{planning_};
    jobHistory.enter(failure     ? JobPhase::Failed
                     : suspended ? JobPhase::Suspended
                                 : JobPhase::Finished);
    deployment()->job.topology.releaseUserCode();
    deployment()->job.disk->unlockOutputs();
  }
  if (!failure) std::ranges::for_each(currentTotals().warnings(), logWarning);
  if (!failure && suspended)
    logIfProgram(handedOver ? "another process has taken the job over"
                 : deployment()->job.properties != job.properties
                     ? "suspended; to resume the job, run the file that was applied last"
                     : "suspended; the same command resumes the job");
  if (!failure && interruption() != 0)
    logIfProgram("the job was stopped before the end of its input, so its results are partial");
  std::unique_lock lock{mutex_};
  ended_ = std::chrono::steady_clock::now();
  lock.unlock();
  services_.reset();
  lock.lock();
  failure_ = std::move(failure);
  over_ = true;
  finished_.notify_all();
}

}  // namespace osprey::detail
