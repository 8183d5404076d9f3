// The launcher's side of a running job. It hosts the tasks that run in the launcher, and receives
// progress, warnings and stderr from the cluster.
#pragma once

#include "control/deployment.hpp"
#include "control/supervisor_inbox.hpp"
#include "job_message.hpp"
#include "peer_host.hpp"
#include "router_client.hpp"

namespace osprey::detail::flink {

class LauncherSession {
 public:
  struct Status {
    std::uint64_t restarts = 0;
    /// The restarts that came from a change of JobManager.
    std::uint64_t failovers = 0;
    std::uint64_t checkpoints = 0;
    std::vector<std::string> warnings;
    /// Whether the coordinator has reported that all tasks have ended.
    bool jobEnded = false;
    /// The savepoint that the job was suspended with, if any.
    std::string savepoint;
  };

  /// Keeps the counters of `deployment` up to date. The arguments must outlive the session.
  /// `onRestart` is called on another thread, if the job restarts after a stop request was sent.
  LauncherSession(const JobSpec& job, const std::string& id, std::uint64_t run,
                  SupervisorInbox& supervisorInbox, Deployment& deployment,
                  std::function<void()> onRestart);
  LauncherSession(const LauncherSession&) = delete;
  LauncherSession& operator=(const LauncherSession&) = delete;
  ~LauncherSession() { close(); }

  /// Forwards stop and savepoint requests from the supervisor's inbox, and ticks the hosted tasks.
  /// One thread must call it once per `tickInterval`.
  void onTick();
  /// Disconnects, and tears down the hosted tasks that have not ended.
  void close();
  /// Any thread may call it.
  [[nodiscard]] Status status() const;

 private:
  void onAttempt(std::uint64_t attempt);
  void onFrame(Address from, Frame frame);
  void onMessage(const JobMessage& message);
  void sendToCoordinator(const JobMessage& message);
  void failRequests(const std::string& reason);

  const JobSpec* job_;
  std::uint64_t run_;
  SupervisorInbox* supervisorInbox_;
  Deployment* deployment_;
  std::function<void()> onRestart_;

  std::mutex hostsMutex_;  // guards `hosts_`, whose operators may call `status`
  std::map<Address, PeerHost> hosts_;

  mutable std::mutex mutex_;  // guards this group
  std::uint64_t attempt_ = 0;
  bool stopSent_ = false;
  std::uint64_t lastRequestId_ = 0;
  std::map<std::uint64_t, SupervisorInbox::Request> requests_;
  Status status_;

  RouterClient router_;
};

}  // namespace osprey::detail::flink
