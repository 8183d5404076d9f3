#include "steering/desk.hpp"

#include "tasks/crew.hpp"

namespace osprey::detail {

void Desk::post(News news) {
  const std::scoped_lock lock{mutex_};
  news_.push_back(std::move(news));
  changed_.set();
}

std::vector<News> Desk::take(std::optional<Duration> timeout) {
  waitReadable({changed_.descriptor()}, timeout);
  const std::scoped_lock lock{mutex_};
  changed_.reset();
  return std::exchange(news_, {});
}

void Desk::end(Ending ending, int signal) {
  const std::scoped_lock lock{mutex_};
  if (ending_ || closed_) return;
  ending_ = ending;
  signal_ = signal;
  if (crew_ != nullptr) crew_->end(ending);
  changed_.set();
}

int Desk::signal() const {
  const std::scoped_lock lock{mutex_};
  return signal_;
}

std::optional<Ending> Desk::ending() const {
  const std::scoped_lock lock{mutex_};
  return ending_;
}

std::optional<Ending> Desk::endingOfTasks() const {
  const std::scoped_lock lock{mutex_};
  return next_ ? Ending::Pause : ending_;
}

bool Desk::suspendInstead() {
  const std::scoped_lock lock{mutex_};
  if (ending_ != Ending::Drain) return false;
  ending_ = Ending::Suspend;
  return true;
}

void Desk::attach(Crew* crew) {
  const std::scoped_lock lock{mutex_};
  crew_ = crew;
  if (crew != nullptr && next_) crew->end(Ending::Pause);
  if (crew != nullptr && ending_) crew->end(*ending_);
}

std::future<Desk::Answer> Desk::askForSavepoint(std::string path) {
  const std::scoped_lock lock{mutex_};
  requests_.push_back({std::move(path), {}});
  std::future<Answer> answer = requests_.back().answer.get_future();
  if (closed_) refuseRequests();
  changed_.set();
  return answer;
}

std::size_t Desk::requests() const {
  const std::scoped_lock lock{mutex_};
  return requests_.size();
}

Desk::Request Desk::takeRequest() {
  const std::scoped_lock lock{mutex_};
  Request oldest = std::move(requests_.front());
  requests_.pop_front();
  return oldest;
}

std::future<Desk::Answer> Desk::askToRescale(std::shared_ptr<Deployment> next) {
  const std::scoped_lock lock{mutex_};
  if (rescale_) throw Error{"the job is being rescaled already"};
  if (ending_ || closed_) throw Error{"the job is ending"};
  next_ = std::move(next);
  if (crew_ != nullptr) crew_->end(Ending::Pause);
  changed_.set();
  return rescale_.emplace().get_future();
}

std::shared_ptr<Deployment> Desk::takeRescale() {
  const std::scoped_lock lock{mutex_};
  return std::exchange(next_, {});
}

void Desk::refuseRescale(std::string why) {
  const std::scoped_lock lock{mutex_};
  whyNotRescaled_ = std::move(why);
}

void Desk::noteStart() {
  const std::scoped_lock lock{mutex_};
  if (!rescale_ || next_) return;
  rescale_->set_value({.failure = std::exchange(whyNotRescaled_, {})});
  rescale_.reset();
}

void Desk::kill() {
  const std::scoped_lock lock{mutex_};
  killed_ = true;
  changed_.set();
}

void Desk::checkAlive() const {
  const std::scoped_lock lock{mutex_};
  if (killed_) throw Error{"the job has been killed"};
}

void Desk::close(const std::string& how) {
  const std::scoped_lock lock{mutex_};
  closed_ = true;
  next_.reset();
  if (auto rescale = std::exchange(rescale_, {})) rescale->set_value({.failure = how});
  refuseRequests();
}

void Desk::refuseRequests() {
  for (Request& request : std::exchange(requests_, {})) {
    request.answer.set_value({.failure = "cannot take a savepoint: the job has ended"});
  }
}

}  // namespace osprey::detail
