#include "control/serving/services.hpp"

#include <fmt/format.h>

#include <osprey/detail/core/log.hpp>
#include <osprey/detail/core/log_context.hpp>

#include "serving/control_socket.hpp"

namespace osprey::detail {

Services::Services(SupervisedJob& job) : job_{&job} {
  const std::shared_ptr<Deployment> deployment = job.deployment();
  const Settings& settings = deployment->job.settings;
  const bool embedded = deployment->job.role == Role::Embedded;
  startPropertyUpdater(deployment->job);
  if (settings.scaling.on()) scaler_.emplace(settings.scaling);
  if (!settings.ui.ports.empty()) {
    if (ospreyOpenDashboard == nullptr)
      throw UsageError{
          "this program has no dashboard, since it is linked to osprey::core and not to "
          "osprey::osprey"};
    if (deployment->job.takesOver.empty()) bindDashboard(settings.ui);
  }
  try {
    if (settings.control.value_or(!embedded)) {
      control_ = std::make_unique<ControlSocket>(*this, embedded);
      id_ = control_->id();
    }
  } catch (const Error& error) {
    if (settings.control) throw;
    job.addWarning(fmt::format("the osprey command will not find this job: {}", error.what()));
  }
}

Services::~Services() {
  if (dashboard_) dashboard_->linger();
  closing_.set();
}

void Services::open() {
  if (!scaler_ && !control_ && job_->deployment()->job.settings.ui.ports.empty()) return;
  monitor_.record(job_->deployment(), {});
  watcher_ = startThread([this] { watch(); });
  if (control_) control_->open();
  if (dashboard_) openDashboard();
}

void Services::bindDashboard(const UiSettings& settings) {
  dashboard_.reset(ospreyOpenDashboard(*this, settings));
  const std::scoped_lock lock{mutex_};
  url_ = dashboard_->url();
}

void Services::openDashboard() {
  Taps::requestFromAll(*job_->deployment());
  dashboard_->open();
  job_->logIfProgram("the dashboard is at " + dashboardUrl());
}

// In these two, the old job or plan is gone, so a failure must not end the job.
void Services::openDashboardLate() try {
  bindDashboard(job_->deployment()->job.settings.ui);
  openDashboard();
} catch (const Error& error) {
  job_->addWarning(fmt::format("the job has no dashboard: {}", error.what()));
}

void Services::onPlanChanged() try {
  propertyUpdater_.reset();
  startPropertyUpdater(job_->deployment()->job);
} catch (const Error& error) {
  job_->addWarning(fmt::format("the job takes no kept properties: {}", error.what()));
}

std::string Services::dashboardUrl() const {
  const std::scoped_lock lock{mutex_};
  return url_;
}

Overview Services::overview() {
  return {monitor_.peek(job_->deployment(), {}),
          job_->readHistory(),
          job_->basicReport(),
          job_->earlier(),
          id_,
          dashboardUrl()};
}

void Services::startPropertyUpdater(const JobSpec& spec) {
  const DiscoverySettings& discovery = spec.settings.discovery;
  const bool wanted = discovery.properties.value_or(spec.role == Role::Program);
  if (!wanted || spec.properties->list().empty()) return;
  const bool chosen = discovery.properties || !discovery.store.empty();
  if (const EngineTraits& engine = spec.settings.engine; !engine.changesProperties) {
    if (chosen) job_->addWarning(fmt::format("a job on {} takes no kept properties", engine.title));
    return;
  }
  try {
    propertyUpdater_.emplace(*job_);
  } catch (const Error& error) {
    if (chosen) throw;
    job_->addWarning(fmt::format("the job takes no kept properties: {}", error.what()));
  }
}

void Services::watch() {
  pthread_setname_np(pthread_self(), "osprey-monitor");
  auto next = std::chrono::steady_clock::now() + Monitor::interval;
  constexpr std::size_t readingsPerSampling = 10;
  std::size_t readings = 0;
  while (!waitReadable({closing_.descriptor()}, next - std::chrono::steady_clock::now())) {
    const Monitor::ClockReading now;
    if (now.steady < next) continue;  // a signal interrupted the wait
    next = now.steady + Monitor::interval;
    const Snapshot snapshot = monitor_.record(job_->deployment(), now);
    scale(snapshot);
    job_->taps.forgetOld();
    if (++readings % readingsPerSampling == 0) Taps::requestFromAll(*snapshot.deployment);
  }
}

void Services::scale(const Snapshot& snapshot) {
  if (!scaler_) return;
  const JobHistory::View history = job_->readHistory();
  const bool runs = history.phase == JobPhase::Running;
  if (rescale_.valid() && rescale_.wait_for(Duration::zero()) == std::future_status::ready) {
    // The state would not fit next time either, and each attempt pauses the job.
    if (const std::string failure = rescale_.get().failure; !failure.empty() && runs) {
      job_->addWarning("the job no longer scales by its load: " + failure);
      return scaler_.reset();
    }
  }
  const std::optional<std::size_t> advice = scaler_->advise(
      std::chrono::steady_clock::now(), snapshot.deployment->job.settings.parallelism,
      runs ? diagnose(snapshot, history.unresponsive).load : Scaler::Load::Fitting);
  try {
    if (advice) rescale_ = job_->requestRescale(*advice);
  } catch (const Error& error) {
    if (!std::exchange(refused_, true))
      job_->addWarning(fmt::format("the job cannot scale by its load for now: {}", error.what()));
  }
}

}  // namespace osprey::detail
