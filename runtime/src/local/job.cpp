// A job on this machine. A thread of its own supervises it, from one attempt to the next.
#include <fmt/format.h>

#include <osprey/config/text.hpp>
#include <osprey/runtime/log.hpp>

#include "attempt.hpp"
#include "attendant.hpp"
#include "restarts.hpp"
#include "tally.hpp"

namespace osprey::detail {
namespace {

using Steady = std::chrono::steady_clock;

class LocalJob final : public Execution {
 public:
  explicit LocalJob(JobSpec job) : job_{std::move(job)} {}
  LocalJob(const LocalJob&) = delete;
  LocalJob& operator=(const LocalJob&) = delete;

  ~LocalJob() override {
    stop();
    if (!supervisor_.joinable()) job_.topology.retire();
  }

  void start() {
    const CheckpointSettings& checkpoints = job_.settings.checkpoint;
    if (checkpoints.on()) store_.emplace(checkpoints.folder, checkpoints.keep, *job_.disk);
    Start first = recall();
    report_.resumedFrom = first.path;
    report_.alreadyFinished = first.finished;
    if (first.finished) {
      tell(
          fmt::format("the job has already finished, as '{}' shows. To run it again, give it a new "
                      "checkpoint folder",
                      checkpoints.folder));
      return conclude(nullptr);
    }
    for (const Resource& resource : job_.topology.resources) resource.create();
    if (!first.path.empty()) tell(fmt::format("resuming from '{}'", first.path));
    if (job_.role == Role::Program) {
      attendant_.emplace(job_.settings, desk_,
                         [this] { return tally_.totals(Steady::now() - started_); });
    }
    // Workers die with the thread that started them, and this one lasts as long as the job.
    supervisor_ = std::jthread{[this, first = std::move(first)]() mutable {
      try {
        supervise(std::move(first));
        conclude(nullptr);
      } catch (...) {
        conclude(std::current_exception());
      }
    }};
  }

  void stop() override { desk_.end(job_.settings.stopEnding()); }
  void drain() override { desk_.end(Ending::Drain); }

  std::string savepoint(std::string path) override {
    if (!job_.settings.checkpoint.on()) {
      throw Error{"cannot take a savepoint: the job has no --checkpoint-dir"};
    }
    Desk::Answer answer = desk_.askForSavepoint(std::move(path)).get();
    if (!answer.failure.empty()) throw Error{answer.failure};
    return std::move(answer.path);
  }

  void wait() override {
    std::unique_lock lock{mutex_};
    concluded_.wait(lock, [&] { return ended_.has_value(); });
    if (failure_) std::rethrow_exception(failure_);
  }

  [[nodiscard]] RunReport report() const override {
    const std::scoped_lock lock{mutex_};
    RunReport report = report_;
    report.operators = tally_.operators();
    report.elapsed = ended_.value_or(Steady::now()) - started_;
    report.stopped = desk_.ending().has_value();
    report.suspended = ledger_.suspended;
    report.checkpoints = ledger_.checkpoints;
    std::ranges::move(tally_.warnings(), std::back_inserter(report.warnings));
    return report;
  }

 private:
  Start recall() {
    CheckpointSettings settings = job_.settings.checkpoint;
    if (ledger_.checkpoints > 0) settings.savepoint.clear();
    const auto noteIt = [this](const std::string& warning) { note(warning); };
    return findStart({job_.topology, settings, job_.config, *job_.disk, noteIt}, storeIfAny());
  }

  void supervise(Start start) {
    for (Restarts restarts{job_.settings.restart};; start = recall()) {
      try {
        return Attempt{job_, board_, desk_, storeIfAny(), ledger_, std::move(start)}.run();
      } catch (const WorkerLost& loss) {
        backOff(restarts, loss.what());
      }
      board_.reset(ledger_.counts);
    }
  }

  void backOff(Restarts& restarts, std::string_view loss) {
    if (!store_) {
      throw Error{fmt::format("{}. With --checkpoint-dir, a job can go on after that", loss)};
    }
    const std::optional<Duration> pause = restarts.ask(Steady::now());
    if (!pause) {
      throw Error{fmt::format("{}, and osprey.restart.limit allows no more than {} restarts in {}",
                              loss, job_.settings.restart.limit,
                              formatDuration(job_.settings.restart.window))};
    }
    note(
        fmt::format("{}; the job goes back to its checkpoint in {}", loss, formatDuration(*pause)));
    const Steady::time_point end = Steady::now() + *pause;
    while (!desk_.ending() && Steady::now() < end) desk_.take(end - Steady::now());
    // A drain from the checkpoint would finish the job without what it had read since.
    if (desk_.suspendInstead())
      note("the drain has been cut short, so the job is suspended instead");
    const std::scoped_lock lock{mutex_};
    ++report_.restarts;
  }

  void conclude(std::exception_ptr failure) {
    desk_.close();
    attendant_.reset();
    job_.topology.retire();
    store_.reset();
    if (!failure) std::ranges::for_each(tally_.warnings(), warn);
    if (!failure && ledger_.suspended) tell("suspended; the same command resumes the job");
    const std::scoped_lock lock{mutex_};
    failure_ = std::move(failure);
    ended_ = Steady::now();
    concluded_.notify_all();
  }

  Store* storeIfAny() { return store_ ? &*store_ : nullptr; }

  void tell(std::string_view message) const {
    if (job_.role == Role::Program) say(message);
  }

  void note(const std::string& warning) {
    warn(warning);
    const std::scoped_lock lock{mutex_};
    report_.warnings.push_back(warning);
  }

  const JobSpec job_;
  const Steady::time_point started_ = Steady::now();
  Board board_{job_.topology};
  Tally tally_{job_.topology, board_};
  Desk desk_;
  Ledger ledger_;
  std::optional<Store> store_;

  mutable std::mutex mutex_;  // guards this group
  std::condition_variable concluded_;
  RunReport report_;
  std::optional<Steady::time_point> ended_;
  std::exception_ptr failure_;

  std::optional<Attendant> attendant_;
  std::jthread supervisor_;
};

}  // namespace

std::unique_ptr<Execution> startLocally(JobSpec job) {
  if (job.settings.workers.count > 0 && job.role != Role::Program) {
    throw UsageError{
        "osprey.workers.count needs osprey::run, since an embedded job starts no process"};
  }
  auto execution = std::make_unique<LocalJob>(std::move(job));
  execution->start();
  return execution;
}

}  // namespace osprey::detail
