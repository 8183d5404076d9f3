// A job on this machine: a thread for each task, started, stopped and ended together.
#include <fmt/format.h>

#include <numeric>
#include <osprey/runtime/engine.hpp>
#include <osprey/runtime/log.hpp>

#include "attendant.hpp"
#include "failure.hpp"
#include "tally.hpp"
#include "task.hpp"

namespace osprey::detail {
namespace {

using Steady = std::chrono::steady_clock;

class LocalJob final : public Execution, private Crew {
 public:
  LocalJob(Topology topology, const Settings& settings, const Config& config)
      : topology_{std::move(topology)}, settings_{settings}, config_{config} {
    makeTasks();
    std::vector<Pulse*> pulses;
    for (const auto& task : tasks_) pulses.push_back(&task->pulse());
    pacer_ = std::make_unique<Pacer>(std::move(pulses), settings.batchDelay);
  }

  LocalJob(const LocalJob&) = delete;
  LocalJob& operator=(const LocalJob&) = delete;

  ~LocalJob() override {
    stop();
    threads_.clear();
  }

  void start(Role role) {
    if (role == Role::Program) {
      attendant_.emplace(
          settings_.progress, [this] { stop(); },
          [this] { return tally_.totals(Steady::now() - started_); });
    }
    try {
      for (const auto& task : tasks_) {
        threads_.emplace_back([this, &task] {
          task->run(settings_, config_);
          if (++endedTasks_ == tasks_.size()) conclude();
        });
      }
    } catch (...) {
      abandon();
      throw;
    }
  }

  void stop() override {
    for (const auto& task : tasks_) task->pulse().requestStop();
    interrupted_.set();
    const std::scoped_lock lock{mutex_};
    if (!ended_) stopped_ = true;
  }

  void wait() override {
    std::unique_lock lock{mutex_};
    concluded_.wait(lock, [&] { return ended_.has_value(); });
    if (failure_) std::rethrow_exception(failure_);
  }

  [[nodiscard]] RunReport report() const override {
    const std::scoped_lock lock{mutex_};
    return {.operators = tally_.operators(),
            .elapsed = ended_.value_or(Steady::now()) - started_,
            .stopped = stopped_,
            .warnings = tally_.warnings()};
  }

 private:
  void makeTasks() {
    std::vector<std::vector<Task*>> byComponent(topology_.components.size());
    for (std::size_t stage = 0; stage < topology_.stages.size(); ++stage) {
      const std::vector<std::size_t>& members = topology_.stages[stage];
      for (std::size_t i = 0; i < topology_.components[members.front()].parallelism; ++i) {
        Crew& crew = *this;
        Task& task = *tasks_.emplace_back(std::make_unique<Task>(topology_, stage, i, crew));
        for (const std::size_t component : members) {
          byComponent[component].push_back(&task);
          tally_.add(component, task.counters(component));
        }
      }
    }
    align(byComponent);
    for (std::size_t index = 0; index < topology_.links.size(); ++index) {
      const Link& link = topology_.links[index];
      if (link.chained) continue;
      for (Task* sender : byComponent[link.from]) {
        for (Task* receiver : byComponent[link.to]) {
          if (!link.reaches(sender->index(), receiver->index())) continue;
          sender->connect(index, *receiver, settings_.queue, context_);
        }
      }
    }
  }

  /// Lets each source task that makes watermarks watch the others whose watermarks meet its own.
  void align(const std::vector<std::vector<Task*>>& byComponent) {
    std::vector<std::size_t> group(byComponent.size());
    std::iota(group.begin(), group.end(), 0);
    for (const Link& link : topology_.links) {
      const bool timed = link.holdsWatermark && topology_.components[link.from].carriage.times;
      if (!link.chained && !timed) continue;
      std::ranges::replace(group, std::size_t{group[link.from]}, std::size_t{group[link.to]});
    }
    std::multimap<std::size_t, Task*> sources;
    for (std::size_t component = 0; component < group.size(); ++component) {
      if (std::ranges::count(topology_.links, component, &Link::to) > 0) continue;
      for (Task* task : byComponent[component]) sources.emplace(group[component], task);
    }
    for (const auto& [own, task] : sources) {
      for (const auto& [theirs, other] : sources) {
        if (own == theirs && task != other) task->aligner().watch(other->aligner());
      }
    }
  }

  /// The time of day, from a clock that is never set back.
  [[nodiscard]] Timestamp now() const override { return startedAt_ + (Steady::now() - started_); }

  Pacer& pacer() override { return *pacer_; }
  [[nodiscard]] const Event& interrupted() const override { return interrupted_; }
  [[nodiscard]] bool stopping() const override { return tasks_.front()->pulse().stopping(); }
  [[nodiscard]] bool failed() const override { return failed_; }

  void fail(const TaskContext& where, std::exception_ptr cause) noexcept override {
    {
      const std::scoped_lock lock{mutex_};
      if (failure_) return;  // later failures follow from the first
      failure_ = failureOf(where, cause);
    }
    abandon();
  }

  /// Wakes each task from whatever it waits for, so that it unwinds.
  void abandon() noexcept {
    failed_ = true;
    for (const auto& task : tasks_) {
      task->pulse().requestStop();
      task->abandon();
    }
    interrupted_.set();
    context_.shutdown();
  }

  /// Run by the task that ends last.
  void conclude() {
    attendant_.reset();
    if (!failed_) std::ranges::for_each(tally_.warnings(), warn);
    const std::scoped_lock lock{mutex_};
    ended_ = Steady::now();
    concluded_.notify_all();
  }

  const Topology topology_;
  const Settings settings_;
  const Config config_;
  const Steady::time_point started_ = Steady::now();
  const Timestamp startedAt_ = std::chrono::system_clock::now();

  // `inproc` needs no I/O thread, and a mailbox is two sockets.
  zmq::context_t context_{0, static_cast<int>(2 * topology_.tasks())};
  Event interrupted_;
  std::vector<std::unique_ptr<Task>> tasks_;
  Tally tally_{topology_};
  std::unique_ptr<Pacer> pacer_;
  std::atomic<bool> failed_ = false;
  std::atomic<std::size_t> endedTasks_ = 0;

  mutable std::mutex mutex_;  // guards this group
  std::condition_variable concluded_;
  std::optional<Steady::time_point> ended_;
  std::exception_ptr failure_;
  bool stopped_ = false;

  std::optional<Attendant> attendant_;
  std::vector<std::jthread> threads_;
};

}  // namespace

std::unique_ptr<Execution> startLocally(Topology topology, const Settings& settings,
                                        const Config& config, Role role) {
  const std::size_t tasks = topology.tasks();
  try {
    auto job = std::make_unique<LocalJob>(std::move(topology), settings, config);
    job->start(role);
    return job;
  } catch (const std::exception& error) {
    throw Error{fmt::format(
        "cannot start {} tasks: {}. Each needs a thread and up to two file descriptors, so lower "
        "the parallelism or raise the limit with ulimit",
        tasks, error.what())};
  }
}

}  // namespace osprey::detail
