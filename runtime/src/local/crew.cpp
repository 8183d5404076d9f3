#include "crew.hpp"

#include <fmt/format.h>

#include <osprey/runtime/log.hpp>

#include "failure.hpp"

namespace osprey::detail {
namespace {

[[noreturn]] void refuseToStart(const Topology& topology, const std::exception& error) {
  throw Error{fmt::format(
      "cannot start {} tasks: {}. Each needs a thread and a few file descriptors, so lower the "
      "parallelism or raise the limit with ulimit",
      topology.tasks(), error.what())};
}

/// Beyond two senders, they share what two may have on its way, so that the memory of a shuffle
/// does not grow with the square of its tasks.
QueueLimits limitsFor(const JobSpec& job, const Link& link) {
  const std::size_t senders =
      link.grouping == Grouping::Forward ? 1 : job.topology.components[link.from].parallelism;
  const auto share = [&](std::size_t limit) {
    return std::min(limit, std::max<std::size_t>(2, 2 * limit / senders));
  };
  return {share(job.settings.queue.batches), share(job.settings.queue.bytes)};
}

}  // namespace

// `inproc` needs no I/O thread, and a task has at most two sockets: its own, and one that leads to
// it.
Crew::Crew(const JobSpec& job, Board& board, Site site) try
    : job_{&job},
      board_{&board},
      site_{std::move(site)},
      context_{site_.endpoints.empty() ? 0 : 1, static_cast<int>(2 * job.topology.tasks())} {
  const Topology& topology = job.topology;
  std::vector<std::vector<Address>> byComponent(topology.components.size());
  for (std::size_t stage = 0; stage < topology.stages.size(); ++stage) {
    const std::vector<std::size_t>& members = topology.stages[stage];
    for (std::size_t task = 0; task < topology.components[members.front()].parallelism; ++task) {
      for (const std::size_t component : members) byComponent[component].emplace_back(stage, task);
      if (hostOf({stage, task}) == site_.host) makeTask({stage, task});
    }
  }
  for (std::size_t index = 0; index < topology.links.size(); ++index) {
    const Link& link = topology.links[index];
    if (link.chained) continue;
    for (const Address& from : byComponent[link.from]) {
      for (const Address& to : byComponent[link.to]) {
        if (link.reaches(from.second, to.second)) connect(index, from, to);
      }
    }
  }
  std::vector<Pulse*> pulses;
  for (const auto& [address, task] : tasks_) pulses.push_back(&task->pulse());
  pacer_ = std::make_unique<Pacer>(std::move(pulses), job.settings.batchDelay);
} catch (const std::exception& error) {
  refuseToStart(job.topology, error);
}

Crew::~Crew() {
  abandon();
  join();
}

std::size_t Crew::hostOf(Address task) const {
  const Topology& topology = job_->topology;
  return topology.components[topology.stages[task.first].front()].placement.hostOf(task.second);
}

std::string Crew::endpointOf(Address task, bool local) const {
  return fmt::format("{}{}.{}", local ? "inproc://" : site_.endpoints, task.first, task.second);
}

void Crew::makeTask(Address task) {
  const auto [stage, index] = task;
  if (job_->topology.components[job_->topology.stages[stage].front()].isSpout()) {
    auto spout = std::make_unique<SpoutTask>(*this, stage, index);
    spouts_.push_back(spout.get());
    tasks_[task] = std::move(spout);
    return;
  }
  auto bolt = std::make_unique<BoltTask>(*this, stage, index, context_);
  bolt->inbox.socket.bind(endpointOf(task, true));
  if (!site_.endpoints.empty()) bolt->inbox.socket.bind(endpointOf(task, false));
  inboxes_[task] = &bolt->inbox;
  tasks_[task] = std::move(bolt);
}

void Crew::connect(std::size_t link, Address from, Address to) {
  const std::size_t number = channelCount_++;
  const std::size_t sender = senders_[to]++;
  const Link& plan = job_->topology.links[link];
  const QueueLimits limits = limitsFor(*job_, plan);
  const bool receives = tasks_.contains(to);
  if (tasks_.contains(from)) {
    PushSocket& socket = sockets_.try_emplace(to, context_, endpointOf(to, receives)).first->second;
    if (receives) {
      auto channel = std::make_unique<LocalChannel>(socket, sender, limits);
      inboxes_.at(to)->addSender(link, *channel);
      channels_[number] = std::move(channel);
    } else {
      channels_[number] = std::make_unique<RemoteChannel>(socket, sender, limits);
    }
    tasks_.at(from)->connect(link, to.second, *channels_[number]);
  } else if (receives) {
    const auto repay = [this, host = hostOf(from), number](std::size_t batches, std::size_t bytes) {
      site_.repay(host, {number, batches, bytes});
    };
    const RecordType& type = *job_->topology.components[plan.from].outputs[plan.output];
    inboxes_.at(to)->addSender(link, feeds_.emplace_back(type, limits, repay));
  }
}

void Crew::start(std::vector<Saved> states) {
  std::map<std::pair<std::size_t, std::size_t>, TaskState> byComponentAndTask;
  for (Saved& each : states)
    byComponentAndTask[{each.component, each.task}] = std::move(each.state);
  running_ = tasks_.size();
  if (tasks_.empty()) tell({News::Kind::Ended});
  try {
    for (const auto& [address, task] : tasks_) {
      std::vector<TaskState> own;
      for (const std::size_t component : job_->topology.stages[address.first]) {
        own.push_back(std::move(byComponentAndTask.at({component, address.second})));
      }
      threads_.emplace_back([this, &each = *task, own = std::move(own)]() mutable {
        each.run(std::move(own));
        if (--running_ > 0 || failed_) return;
        tell({.kind = News::Kind::Ended, .keys = ConfigAccess::asked(job_->config)});
      });
    }
  } catch (const std::exception& error) {
    abandon();
    refuseToStart(job_->topology, error);
  }
}

void Crew::pass(const Control& message) {
  for (SpoutTask* spout : spouts_) spout->order(message);
}

void Crew::end(Ending ending) {
  {
    const std::scoped_lock lock{mutex_};
    if (!ending_) ending_ = ending;
  }
  interrupt();
}

void Crew::stop() {
  end(job_->settings.stopEnding());
  tell({News::Kind::Stop});
}

void Crew::credit(const Credit& credit) {
  channels_.at(credit.channel)->allowance.giveBack(credit.batches, credit.bytes);
}

void Crew::interrupt() noexcept {
  stopping_ = true;
  for (const auto& [address, task] : tasks_) {
    task->pulse().requestStop();
    task->wake();
  }
}

void Crew::abandon() noexcept {
  failed_ = true;
  interrupt();
  for (const auto& [number, channel] : channels_) channel->allowance.abandon();
  context_.shutdown();
}

void Crew::join() { threads_.clear(); }

void Crew::fail(const TaskContext& where, const std::exception_ptr& cause) noexcept {
  try {
    const std::scoped_lock lock{mutex_};
    if (failure_) return;  // later failures follow from the first
    failure_ = failureOf(where, cause);
    std::rethrow_exception(failure_);
  } catch (...) {
    abandon();
    tell(newsOfFailure());
  }
}

std::exception_ptr Crew::failure() const {
  const std::scoped_lock lock{mutex_};
  return failure_;
}

Timestamp Crew::now() const { return startedAt_ + (std::chrono::steady_clock::now() - started_); }

std::optional<Ending> Crew::ending() const {
  const std::scoped_lock lock{mutex_};
  return ending_;
}

void Crew::tell(News news) const {
  news.host = site_.host;
  site_.tell(std::move(news));
}

News newsOfFailure() {
  try {
    throw;
  } catch (const UsageError& error) {
    return {.kind = News::Kind::Misuse, .text = error.what()};
  } catch (...) {
    return {.kind = News::Kind::Failure, .text = describeCurrentException()};
  }
}

}  // namespace osprey::detail
