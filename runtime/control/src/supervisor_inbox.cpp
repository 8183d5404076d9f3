#include "control/supervisor_inbox.hpp"

#include "control/deployment.hpp"
#include "tasks/task_group.hpp"

namespace osprey::detail {

void SupervisorInbox::push(TaskEvent event) {
  const std::scoped_lock lock{mutex_};
  events_.push_back(std::move(event));
  changed_.set();
}

std::vector<TaskEvent> SupervisorInbox::take(std::optional<Duration> timeout) {
  waitReadable({changed_.descriptor()}, timeout);
  const std::scoped_lock lock{mutex_};
  changed_.reset();
  return std::exchange(events_, {});
}

void SupervisorInbox::end(StopMode stopMode, int signal) {
  const std::scoped_lock lock{mutex_};
  if (stopMode_ || closed_) return;
  stopMode_ = stopMode;
  signal_ = signal;
  if (taskGroup_ != nullptr) taskGroup_->end(stopMode);
  changed_.set();
}

int SupervisorInbox::signal() const {
  const std::scoped_lock lock{mutex_};
  return signal_;
}

std::optional<StopMode> SupervisorInbox::stopMode() const {
  const std::scoped_lock lock{mutex_};
  return stopMode_;
}

std::optional<StopMode> SupervisorInbox::taskStopMode() const {
  const std::scoped_lock lock{mutex_};
  return replacement_ ? StopMode::Pause : stopMode_;
}

bool SupervisorInbox::suspendInstead() {
  const std::scoped_lock lock{mutex_};
  if (stopMode_ != StopMode::Drain) return false;
  stopMode_ = StopMode::Suspend;
  return true;
}

void SupervisorInbox::attach(TaskGroup* taskGroup) {
  const std::scoped_lock lock{mutex_};
  taskGroup_ = taskGroup;
  if (taskGroup != nullptr && replacement_) taskGroup->end(StopMode::Pause);
  if (taskGroup != nullptr && stopMode_) taskGroup->end(*stopMode_);
}

std::future<SupervisorInbox::Answer> SupervisorInbox::requestSavepoint(std::string path) {
  const std::scoped_lock lock{mutex_};
  requests_.push_back({std::move(path), {}});
  std::future<Answer> answer = requests_.back().answer.get_future();
  if (closed_) refuseRequests();
  changed_.set();
  return answer;
}

std::size_t SupervisorInbox::savepointRequests() const {
  const std::scoped_lock lock{mutex_};
  return requests_.size();
}

SupervisorInbox::Request SupervisorInbox::takeSavepointRequest() {
  const std::scoped_lock lock{mutex_};
  Request oldest = std::move(requests_.front());
  requests_.pop_front();
  return oldest;
}

std::future<SupervisorInbox::Answer> SupervisorInbox::requestReplacement(Replacement replacement) {
  const std::scoped_lock lock{mutex_};
  if (replaced_) throw Error{"the job is being rescaled or changed already"};
  if (stopMode_ || closed_) throw Error{"the job is ending"};
  if (replacement.next) replacement.next->job.keptConnections->beginKeeping();
  replacement_ = std::move(replacement);
  if (taskGroup_ != nullptr) taskGroup_->end(StopMode::Pause);
  changed_.set();
  return replaced_.emplace().get_future();
}

std::optional<JobPhase> SupervisorInbox::requestedPhase() const {
  const std::scoped_lock lock{mutex_};
  return replacement_ ? std::optional{replacement_->phase} : std::nullopt;
}

bool SupervisorInbox::replacementEndsCalls() const {
  const std::scoped_lock lock{mutex_};
  return replacement_ && replacement_->endsCalls;
}

SupervisorInbox::Replacement SupervisorInbox::takeReplacement() {
  const std::scoped_lock lock{mutex_};
  return std::exchange(replacement_, std::nullopt).value_or(Replacement{});
}

void SupervisorInbox::answerReplacement(std::string failure) {
  const std::scoped_lock lock{mutex_};
  if (auto answer = std::exchange(replaced_, {}))
    answer->set_value({.failure = std::move(failure)});
}

void SupervisorInbox::kill() {
  const std::scoped_lock lock{mutex_};
  killed_ = true;
  changed_.set();
}

void SupervisorInbox::throwIfKilled() const {
  const std::scoped_lock lock{mutex_};
  if (killed_) throw Error{"the job has been killed"};
}

void SupervisorInbox::close(const std::string& how) {
  const std::scoped_lock lock{mutex_};
  closed_ = true;
  replacement_.reset();
  if (auto answer = std::exchange(replaced_, {})) answer->set_value({.failure = how});
  refuseRequests();
}

void SupervisorInbox::refuseRequests() {
  for (Request& request : std::exchange(requests_, {})) {
    request.answer.set_value({.failure = "cannot take a savepoint: the job has ended"});
  }
}

}  // namespace osprey::detail
