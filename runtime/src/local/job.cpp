// A job on this machine, from one attempt to the next.
#include <fmt/format.h>

#include <osprey/config/text.hpp>

#include "engines.hpp"
#include "local/attempt.hpp"
#include "local/restarts.hpp"
#include "steering/supervised_job.hpp"

namespace osprey::detail {
namespace {

using Steady = std::chrono::steady_clock;

class LocalJob final : public SupervisedJob {
 public:
  explicit LocalJob(JobSpec spec) : SupervisedJob{std::move(spec)} {}
  ~LocalJob() override { settle(); }

  void start() {
    const CheckpointSettings& checkpoints = job.settings.checkpoint;
    if (checkpoints.on()) store_.emplace(checkpoints.folder, checkpoints.keep, *job.disk);
    Start first = recall();
    if (first.finished) return concludeAtOnce(true);
    amend([&](RunReport& report) { report.resumedFrom = first.path; });
    for (const Resource& resource : job.topology.resources) resource.create();
    if (!first.path.empty()) tell(fmt::format("resuming from '{}'", first.path));
    attend();
    // Workers die with the thread that started them, and this one lasts as long as the job.
    supervise([this, first = std::move(first)]() mutable { runFrom(std::move(first)); });
  }

 private:
  Start recall() {
    CheckpointSettings settings = job.settings.checkpoint;
    if (ledger_.checkpoints > 0) settings.savepoint.clear();
    const auto noteIt = [this](const std::string& warning) { note(warning); };
    return findStart({job.topology, settings, job.config, *job.disk, noteIt}, storeIfAny());
  }

  void runFrom(Start start) {
    for (Restarts restarts{job.settings.restart};; start = recall()) {
      try {
        return Attempt{job, board, desk, storeIfAny(), ledger_, std::move(start)}.run();
      } catch (const WorkerLost& loss) {
        backOff(restarts, loss.what());
      }
      board.reset(ledger_.counts);
    }
  }

  void backOff(Restarts& restarts, std::string_view loss) {
    const std::optional<Duration> pause = store_ ? restarts.ask(Steady::now()) : std::nullopt;
    if (!pause) giveUpAfter(loss);
    note(
        fmt::format("{}; the job goes back to its checkpoint in {}", loss, formatDuration(*pause)));
    const Steady::time_point end = Steady::now() + *pause;
    while (!desk.ending() && Steady::now() < end) desk.take(end - Steady::now());
    suspendIfDraining();
    amend([](RunReport& report) { ++report.restarts; });
  }

  void complete(RunReport& report) const override {
    report.suspended = ledger_.suspended;
    report.checkpoints = ledger_.checkpoints;
  }

  void release() noexcept override { store_.reset(); }

  Store* storeIfAny() { return store_ ? &*store_ : nullptr; }

  Ledger ledger_;
  std::optional<Store> store_;
};

}  // namespace

std::unique_ptr<Execution> startLocally(JobSpec job) {
  auto execution = std::make_unique<LocalJob>(std::move(job));
  execution->start();
  return execution;
}

}  // namespace osprey::detail
