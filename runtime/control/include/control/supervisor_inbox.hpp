// The queue of requests and task events for a job's supervisor thread.
#pragma once

#include <future>
#include <list>
#include <osprey/detail/core/event.hpp>

#include "control/job_history.hpp"
#include "tasks/messages.hpp"

namespace osprey::detail {

class TaskGroup;
struct Deployment;

/// Thread-safe. It outlives restarts, so a request survives a restart.
class SupervisorInbox {
 public:
  /// The result of a request: a savepoint's path, or the reason why the request failed.
  struct Answer {
    std::string path{};
    std::string failure{};
  };

  /// A request for a savepoint.
  struct Request {
    std::string path;
    std::promise<Answer> answer;
  };

  /// A request to pause the tasks at a checkpoint, and to go on with other ones.
  struct Replacement {
    /// `Rescaling` or `Changing`.
    JobPhase phase = JobPhase::Changing;
    /// Null if another process is to go on.
    std::shared_ptr<Deployment> next{};
    /// Whether the next plan lacks one of the asynchronous operators.
    bool endsCalls = false;
    /// Lets that process start, and returns false if it fails to. It stops waiting once `givesUp`
    /// is true.
    std::function<bool(const std::function<bool()>& givesUp)> handOver{};
  };

  void push(TaskEvent event);
  /// Waits for an event, a request or the timeout. Returns the queued events.
  std::vector<TaskEvent> take(std::optional<Duration> timeout);

  /// Requests the end of the job. Only the first call has an effect. It notifies this process's
  /// task group before it returns. `signal` is the signal that asked for the end, or 0 if the
  /// program did.
  void end(StopMode stopMode, int signal = 0);
  [[nodiscard]] int signal() const;
  [[nodiscard]] std::optional<StopMode> stopMode() const;
  /// How the tasks must stop. Unlike `stopMode`, it is also set for a replacement.
  [[nodiscard]] std::optional<StopMode> taskStopMode() const;
  /// Turns a requested drain into a suspension. Returns whether there was such a drain.
  bool suspendInstead();
  /// Sets this process's task group, which may be null.
  void attach(TaskGroup* taskGroup);

  std::future<Answer> requestSavepoint(std::string path);
  [[nodiscard]] std::size_t savepointRequests() const;
  /// Removes and returns the oldest request. There must be one.
  Request takeSavepointRequest();

  /// Pauses the tasks. Throws `Error` if they are being replaced already, or the job is ending.
  std::future<Answer> requestReplacement(Replacement replacement);
  /// The phase of a replacement that has not been taken yet.
  [[nodiscard]] std::optional<JobPhase> requestedPhase() const;
  [[nodiscard]] bool replacementEndsCalls() const;
  /// Call it when the tasks have paused.
  Replacement takeReplacement();
  /// Answers the request that was taken. `failure` is empty if the new tasks run.
  void answerReplacement(std::string failure);

  /// Makes the job fail at once.
  void kill();
  /// Throws `Error` if `kill` has been called.
  void throwIfKilled() const;

  /// Call it when the job has ended. It refuses all pending and future requests.
  void close(const std::string& how);

 private:
  void refuseRequests();

  Event changed_;
  mutable std::mutex mutex_;  // guards the rest
  std::vector<TaskEvent> events_;
  std::optional<StopMode> stopMode_;
  int signal_ = 0;
  TaskGroup* taskGroup_ = nullptr;
  std::list<Request> requests_;
  std::optional<std::promise<Answer>> replaced_;
  std::optional<Replacement> replacement_;  // until it is taken
  bool killed_ = false;
  bool closed_ = false;
};

}  // namespace osprey::detail
