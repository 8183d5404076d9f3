#include "steering/supervised_job.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <osprey/config/text.hpp>
#include <osprey/runtime/log.hpp>

namespace osprey::detail {

std::string SupervisedJob::savepoint(std::string path) {
  if (!job.settings.checkpoint.on()) {
    throw Error{"cannot take a savepoint: the job has no --checkpoint-dir"};
  }
  Desk::Answer answer = desk.askForSavepoint(std::move(path)).get();
  if (!answer.failure.empty()) throw Error{answer.failure};
  return std::move(answer.path);
}

void SupervisedJob::wait() {
  std::unique_lock lock{mutex_};
  concluded_.wait(lock, [&] { return ended_.has_value(); });
  if (failure_) std::rethrow_exception(failure_);
}

RunReport SupervisedJob::report() const {
  std::unique_lock lock{mutex_};
  RunReport report = report_;
  report.elapsed = ended_.value_or(std::chrono::steady_clock::now()) - started_;
  lock.unlock();
  report.operators = tally_.operators();
  report.stopped = desk.ending().has_value();
  complete(report);
  std::ranges::move(tally_.warnings(), std::back_inserter(report.warnings));
  return report;
}

void SupervisedJob::attend(std::function<void()> beforeAbort) {
  if (job.role != Role::Program) return;
  attendant_.emplace(
      job.settings, desk,
      [this] { return tally_.totals(std::chrono::steady_clock::now() - started_); },
      std::move(beforeAbort));
}

void SupervisedJob::supervise(std::function<void()> work) {
  supervisor_ = std::jthread{[this, work = std::move(work)] {
    try {
      work();
      conclude(nullptr);
    } catch (...) {
      conclude(std::current_exception());
    }
  }};
}

void SupervisedJob::concludeAtOnce(bool alreadyFinished) {
  report_.alreadyFinished = alreadyFinished;
  if (alreadyFinished) {
    tell(fmt::format(
        "the job has already finished, as '{}' shows. To run it again, give it a new checkpoint "
        "folder",
        job.settings.checkpoint.folder));
  }
  conclude(nullptr);
}

void SupervisedJob::settle() {
  stop();
  if (supervisor_.joinable()) return supervisor_.join();
  attendant_.reset();
  job.topology.retire();
}

void SupervisedJob::note(const std::string& warning) {
  warn(warning);
  amend([&](RunReport& report) { report.warnings.push_back(warning); });
}

void SupervisedJob::suspendIfDraining() {
  if (desk.suspendInstead()) note("the drain has been cut short, so the job is suspended instead");
}

void SupervisedJob::giveUpAfter(std::string_view loss) const {
  if (!job.settings.checkpoint.on()) {
    throw Error{fmt::format("{}. With --checkpoint-dir, a job can go on after that", loss)};
  }
  const RestartSettings& restart = job.settings.restart;
  throw Error{fmt::format("{}, and osprey.restart.limit allows no more than {} restarts in {}",
                          loss, restart.limit, formatDuration(restart.window))};
}

void SupervisedJob::tell(std::string_view message) const {
  if (job.role == Role::Program) say(message);
}

void SupervisedJob::conclude(std::exception_ptr failure) {
  desk.close();
  attendant_.reset();
  release();
  job.topology.retire();
  if (!failure) std::ranges::for_each(tally_.warnings(), warn);
  if (!failure && report().suspended) tell("suspended; the same command resumes the job");
  const std::scoped_lock lock{mutex_};
  failure_ = std::move(failure);
  ended_ = std::chrono::steady_clock::now();
  concluded_.notify_all();
}

}  // namespace osprey::detail
