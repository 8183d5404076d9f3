// What a running job is to the program on any engine: its requests, its report and its end.
#pragma once

#include <condition_variable>
#include <osprey/runtime/engine.hpp>

#include "steering/attendant.hpp"
#include "steering/tally.hpp"

namespace osprey::detail {

class SupervisedJob : public Execution {
 public:
  SupervisedJob(const SupervisedJob&) = delete;
  SupervisedJob& operator=(const SupervisedJob&) = delete;

  void stop() final { desk.end(job.settings.stopEnding()); }
  void drain() final { desk.end(Ending::Drain); }
  std::string savepoint(std::string path) final;
  void wait() final;
  [[nodiscard]] RunReport report() const final;

 protected:
  explicit SupervisedJob(JobSpec spec) : job{std::move(spec)} {}

  /// Handles signals and shows progress from now on, if the job may. `beforeAbort` is called
  /// before a second signal ends the process.
  void attend(std::function<void()> beforeAbort = {});
  /// Calls `work` on a thread that lasts as long as the job, which ends when that returns or
  /// throws.
  void supervise(std::function<void()> work);
  /// Ends the job, with nothing run.
  void concludeAtOnce(bool alreadyFinished);
  /// Stops the job and waits. A derived class must call it before it is destroyed.
  void settle();

  /// Calls `change(report)`.
  template <class Change>
  void amend(Change change) {
    const std::scoped_lock lock{mutex_};
    change(report_);
  }
  /// Warns, and adds that to the report.
  void note(const std::string& warning);
  /// For a job that goes back to a checkpoint: a drain from there would finish it without what it
  /// had read since.
  void suspendIfDraining();
  /// Throws the `Error` for a process that has been lost, when the job may not restart.
  [[noreturn]] void giveUpAfter(std::string_view loss) const;
  /// Says nothing if the job is embedded.
  void tell(std::string_view message) const;

  const JobSpec job;
  Board board{job.topology};
  Desk desk;

 private:
  /// Adds what the engine keeps count of. Any thread may call it.
  virtual void complete(RunReport& report) const = 0;
  /// No task runs any more.
  virtual void release() noexcept = 0;
  void conclude(std::exception_ptr failure);

  const std::chrono::steady_clock::time_point started_ = std::chrono::steady_clock::now();
  Tally tally_{job.topology, board};

  mutable std::mutex mutex_;  // guards this group
  std::condition_variable concluded_;
  RunReport report_;
  std::optional<std::chrono::steady_clock::time_point> ended_;
  std::exception_ptr failure_;

  std::optional<Attendant> attendant_;
  std::jthread supervisor_;
};

}  // namespace osprey::detail
