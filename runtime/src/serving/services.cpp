#include "serving/services.hpp"

#include <fmt/format.h>

#include <osprey/runtime/log.hpp>

#include "serving/control_socket.hpp"
#include "serving/dashboard.hpp"

namespace osprey::detail {

Services::Services(SupervisedJob& job) : job_{&job} {
  const std::shared_ptr<Deployment> deployment = job.deployment();
  const Settings& settings = deployment->job.settings;
  const bool embedded = deployment->job.role == Role::Embedded;
  if (settings.scaling.on()) scaler_.emplace(settings.scaling);
  if (!settings.ui.ports.empty()) {
    dashboard_ = std::make_unique<Dashboard>(*this, settings.ui);
    url_ = dashboard_->url();
  }
  try {
    if (settings.control.value_or(!embedded)) {
      control_ = std::make_unique<ControlSocket>(*this, embedded);
      id_ = control_->id();
    }
  } catch (const Error& error) {
    if (settings.control) throw;
    job.note(fmt::format("the osprey command will not find this job: {}", error.what()));
  }
}

Services::~Services() {
  if (dashboard_) dashboard_->linger();
  dismissed_.set();
}

void Services::open() {
  if (!scaler_ && !control_ && !dashboard_) return;
  monitor_.record(job_->deployment(), {});
  watcher_ = std::jthread{[this] { watch(); }};
  if (control_) control_->open();
  if (!dashboard_) return;
  dashboard_->open();
  job_->tell("the dashboard is at " + url_);
}

Overview Services::overview() {
  return {monitor_.look(job_->deployment(), {}), job_->news(), job_->outline(), id_, url_};
}

void Services::watch() {
  pthread_setname_np(pthread_self(), "osprey-monitor");
  auto next = std::chrono::steady_clock::now() + Monitor::interval;
  while (!waitReadable({dismissed_.descriptor()}, next - std::chrono::steady_clock::now())) {
    const Monitor::Moment now;
    if (now.steady < next) continue;  // a signal has woken it
    next = now.steady + Monitor::interval;
    const Snapshot snapshot = monitor_.record(job_->deployment(), now);
    scale(snapshot);
  }
}

void Services::scale(const Snapshot& snapshot) {
  using enum Scaler::Load;
  if (!scaler_) return;
  const Diagnosis diagnosis = diagnose(snapshot);
  const bool judged = job_->news().phase == JobPhase::Running && snapshot.span >= Monitor::interval;
  Scaler::Load load = judged && diagnosis.scalableLoad < Scaler::lightBelow ? Light : Fitting;
  if (judged && diagnosis.bottleneck)
    load = snapshot.topology().components[diagnosis.bottleneck->component].followsJob ? Heavy
                                                                                      : Fitting;
  const std::optional<std::size_t> advice = scaler_->advise(
      std::chrono::steady_clock::now(), snapshot.deployment->job.settings.parallelism, load);

  std::string failure;
  if (rescale_.valid() && rescale_.wait_for(Duration::zero()) == std::future_status::ready)
    failure = rescale_.get().failure;
  try {
    if (advice && failure.empty()) rescale_ = job_->askToRescale(*advice);
  } catch (const Error& error) {
    failure = error.what();
  }
  // It would fail in the same way each time, and each try holds the job up.
  if (failure.empty() || job_->news().phase != JobPhase::Running) return;
  job_->note("the job no longer scales by its load: " + failure);
  scaler_.reset();
}

}  // namespace osprey::detail
