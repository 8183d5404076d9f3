#include "launcher_session.hpp"

#include <unistd.h>

#include <osprey/detail/core/log.hpp>

#include "paths.hpp"

namespace osprey::detail::flink {

LauncherSession::LauncherSession(const JobSpec& job, const std::string& id, std::uint64_t run,
                                 SupervisorInbox& supervisorInbox, Deployment& deployment,
                                 std::function<void()> onRestart)
    : job_{&job},
      run_{run},
      supervisorInbox_{&supervisorInbox},
      deployment_{&deployment},
      onRestart_{std::move(onRestart)},
      router_{job.settings.flink,
              id,
              {.onAttempt = [this](std::uint64_t attempt) { onAttempt(attempt); },
               .onFrame = [this](Address from, Frame frame) { onFrame(from, std::move(frame)); }}} {
}

void LauncherSession::onTick() {
  if (const std::unique_lock lock{hostsMutex_, std::try_to_lock}) {
    for (auto& [address, host] : hosts_) host.onTick();
  }
  const std::scoped_lock lock{mutex_};
  if (attempt_ == 0) return;
  if (const auto stopMode = supervisorInbox_->stopMode();
      stopMode && !std::exchange(stopSent_, true)) {
    sendToCoordinator({.kind = JobMessage::Kind::End, .stopMode = *stopMode});
  }
  while (supervisorInbox_->savepointRequests() > 0) {
    const SupervisorInbox::Request& request = requests_[++lastRequestId_] =
        supervisorInbox_->takeSavepointRequest();
    sendToCoordinator({.kind = JobMessage::Kind::Savepoint,
                       .number = lastRequestId_,
                       .text = flinkPath(request.path)});
  }
}

void LauncherSession::close() {
  router_.close();
  hosts_.clear();
  const std::scoped_lock lock{mutex_};
  failRequests("the job has ended");
}

LauncherSession::Status LauncherSession::status() const {
  const std::scoped_lock lock{mutex_};
  return status_;
}

void LauncherSession::onAttempt(std::uint64_t attempt) {
  {
    const std::scoped_lock lock{hostsMutex_};
    hosts_.clear();
  }
  const std::scoped_lock lock{mutex_};
  const auto restartsIn = [](std::uint64_t number) { return static_cast<std::uint32_t>(number); };
  const bool sameJobManager = attempt >> 32U == attempt_ >> 32U;
  status_.restarts += restartsIn(attempt) - (sameJobManager ? restartsIn(attempt_) : 0);
  if (attempt_ != 0 && !sameJobManager) {
    ++status_.restarts;
    ++status_.failovers;
    logWarning(status_.warnings.emplace_back(
        "another JobManager has taken over; the job has gone back to its checkpoint"));
  }
  if (std::exchange(stopSent_, false)) onRestart_();
  failRequests("the job has restarted");
  status_.jobEnded = false;
  attempt_ = attempt;
}

void LauncherSession::onFrame(Address from, Frame frame) {
  if (frame.kind == Frame::Kind::Stderr) return void(writeAll(STDERR_FILENO, frame.payload));
  if (from == coordinatorAddress) return onMessage(decodePayload<JobMessage>(frame));
  const auto sendFrames = [this, from, attempt = attempt_](std::string_view frames) {
    router_.send(attempt, from, frames);
  };
  const std::scoped_lock lock{hostsMutex_};
  hosts_.try_emplace(from, *job_, run_, sendFrames).first->second.onFrame(std::move(frame));
}

void LauncherSession::onMessage(const JobMessage& message) {
  const std::scoped_lock lock{mutex_};
  if (message.kind == JobMessage::Kind::Warning) {
    logWarning(status_.warnings.emplace_back(message.text));
  } else if (message.kind == JobMessage::Kind::End) {
    supervisorInbox_->end(message.stopMode);
  } else if (message.kind == JobMessage::Kind::Progress) {
    deployment_->sharedCounters.mirror(message.snapshots);
    status_.checkpoints = message.number;
  } else if (message.kind == JobMessage::Kind::SplitNamed) {
    const TaskSnapshot& from = message.snapshots.front();
    deployment_->splitNames.set({from.component, from.task, message.number}, message.text);
  } else if (message.kind == JobMessage::Kind::JobEnded) {
    ConfigAccess::noteAsked(job_->config, message.texts);
    status_.jobEnded = true;
    status_.savepoint = plainPath(message.text);
    sendToCoordinator({JobMessage::Kind::JobEndedAck});
    supervisorInbox_->push({});
  } else if (auto request = requests_.extract(message.number)) {
    const SupervisorInbox::Answer answer =
        message.texts.empty() ? SupervisorInbox::Answer{.path = plainPath(message.text)}
                              : SupervisorInbox::Answer{.failure = "cannot take a savepoint: " +
                                                                   message.texts.front()};
    message.texts.empty() ? logInfo("the savepoint is '" + answer.path + "'")
                          : logWarning(answer.failure);
    request.mapped().answer.set_value(answer);
  }
}

void LauncherSession::sendToCoordinator(const JobMessage& message) {
  router_.send(attempt_, coordinatorAddress, encodeFrame(launcherAddress, message));
}

void LauncherSession::failRequests(const std::string& reason) {
  for (auto& [id, request] : std::exchange(requests_, {})) {
    request.answer.set_value({.failure = "cannot take a savepoint: " + reason});
  }
}

}  // namespace osprey::detail::flink
