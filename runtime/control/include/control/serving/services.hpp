// The services that monitor and control a job from outside: its monitor, control socket, dashboard
// and property updater.
#pragma once

#include "control/monitor/overview.hpp"
#include "control/monitor/scaler.hpp"
#include "control/property_updater.hpp"

namespace osprey::detail {

class ControlSocket;
class Services;

/// The server of the dashboard and the metrics.
class WebServer {
 public:
  virtual ~WebServer() = default;
  /// Starts to answer requests.
  virtual void open() = 0;
  /// If the dashboard is open in a browser, waits so that it can show how the job ended.
  virtual void linger() = 0;
  [[nodiscard]] virtual const std::string& url() const = 0;
};

/// Defined by the dashboard's library, which makes the linker keep it. If that library is not
/// linked, the function's address is null. The caller owns the result. Throws `Error` if it cannot
/// listen.
extern "C" [[gnu::weak]] WebServer* ospreyOpenDashboard(Services& services,
                                                        const UiSettings& settings);

/// Starts no thread if the job uses none of the services.
class Services final : public JobServices {
 public:
  /// Binds the sockets, but answers no request until `open`. Throws `Error` if it cannot bind the
  /// dashboard's socket.
  explicit Services(SupervisedJob& job);
  Services(const Services&) = delete;
  Services& operator=(const Services&) = delete;
  /// Tells the waiting clients how the job ended.
  ~Services() override;

  void open() override;
  void openDashboardLate() override;
  void onPlanChanged() override;

  // These are thread-safe.
  [[nodiscard]] SupervisedJob& job() const { return *job_; }
  [[nodiscard]] Overview overview();
  [[nodiscard]] const Monitor& monitor() const { return monitor_; }
  [[nodiscard]] std::string dashboardUrl() const override;

 private:
  void startPropertyUpdater(const JobSpec& spec);
  void bindDashboard(const UiSettings& settings);
  void openDashboard();
  void watch();
  void scale(const Snapshot& snapshot);

  SupervisedJob* job_;
  Monitor monitor_;
  std::optional<Scaler> scaler_;
  std::future<SupervisorInbox::Answer> rescale_;
  bool refused_ = false;
  std::string id_;
  mutable std::mutex mutex_;  // guards `url_`
  std::string url_;
  std::optional<PropertyUpdater> propertyUpdater_;
  Event closing_;
  std::jthread watcher_;
  std::unique_ptr<ControlSocket> control_;
  std::unique_ptr<WebServer>
      dashboard_;  // destroyed first, so that its port is free when a stop is answered
};

}  // namespace osprey::detail
