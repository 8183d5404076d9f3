#include "local_task_group.hpp"

#include <fmt/format.h>

namespace osprey::detail {
namespace {

/// More than two senders share the queue limits of two, so that the memory of a shuffle does not
/// grow with the square of its parallelism.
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
LocalTaskGroup::LocalTaskGroup(const JobSpec& job, SharedCounters& sharedCounters,
                               HostContext hostContext) try
    : TaskGroup{job, sharedCounters,
                [reportEvent = hostContext.reportEvent, host = hostContext.host](TaskEvent event) {
                  event.host = host;
                  reportEvent(std::move(event));
                }},
      hostContext_{std::move(hostContext)},
      context_{hostContext_.endpoints.empty() ? 0 : 1, static_cast<int>(2 * job.topology.tasks())} {
  try {
    connectTasks();
  } catch (...) {
    destroyTasks();
    throw;
  }
} catch (const std::exception& error) {
  throwCannotStart(job.topology, error);
}

void LocalTaskGroup::connectTasks() {
  const Topology& topology = spec().topology;
  std::vector<std::vector<Address>> byComponent(topology.components.size());
  for (std::size_t stage = 0; stage < topology.stages.size(); ++stage) {
    const std::vector<std::size_t>& members = topology.stages[stage];
    for (std::size_t task = 0; task < topology.components[members.front()].parallelism; ++task) {
      for (const std::size_t component : members) byComponent[component].emplace_back(stage, task);
      if (hostOf({stage, task}) == hostContext_.host) makeTask({stage, task});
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
}

LocalTaskGroup::~LocalTaskGroup() { destroyTasks(); }

std::size_t LocalTaskGroup::hostOf(Address task) const {
  const Topology& topology = spec().topology;
  return topology.components[topology.stages[task.first].front()].placement.hostOf(task.second);
}

std::string LocalTaskGroup::endpointOf(Address task, bool local) const {
  return fmt::format("{}{}.{}", local ? "inproc://" : hostContext_.endpoints, task.first,
                     task.second);
}

void LocalTaskGroup::makeTask(Address task) {
  const auto [stage, index] = task;
  if (spec().topology.components[spec().topology.stages[stage].front()].isSpout()) {
    addTask(task, std::make_unique<SpoutTask>(*this, stage, index));
    return;
  }
  auto bolt = std::make_unique<BoltTask>(*this, stage, index, context_);
  bolt->inbox.socket.bind(endpointOf(task, true));
  const bool hasOnlyLocalSenders = hostContext_.endpoints.empty();
  if (!hasOnlyLocalSenders) bolt->inbox.socket.bind(endpointOf(task, false));
  PushSocket& toInbox =
      sockets_
          .try_emplace(task, context_, endpointOf(task, true),
                       hasOnlyLocalSenders ? &bolt->inbox.socket.countSends() : nullptr)
          .first->second;
  const Topology& topology = spec().topology;
  if (std::ranges::any_of(topology.stages[stage], [&](std::size_t component) {
        return topology.components[component].inputs.isAsync;
      }))
    bolt->wakeThrough(toInbox);
  inboxes_[task] = &bolt->inbox;
  addTask(task, std::move(bolt));
}

void LocalTaskGroup::connect(std::size_t link, Address from, Address to) {
  const std::size_t number = channelCount_++;
  const std::size_t sender = senders_[to]++;
  const Link& plan = spec().topology.links[link];
  const QueueLimits limits = limitsFor(spec(), plan);
  const bool receives = find(to) != nullptr;
  if (Task* const source = find(from)) {
    PushSocket& socket = sockets_.try_emplace(to, context_, endpointOf(to, false)).first->second;
    if (receives) {
      auto channel = std::make_unique<LocalChannel>(socket, sender, limits);
      inboxes_.at(to)->addSender(link, *channel);
      channels_[number] = std::move(channel);
    } else {
      channels_[number] = std::make_unique<RemoteChannel>(socket, sender, limits);
    }
    source->connect(link, to.second, *channels_[number]);
  } else if (receives) {
    const auto returnCredit = [this, host = hostOf(from), number](std::size_t batches,
                                                                  std::size_t bytes) {
      hostContext_.returnCredit(host, {number, batches, bytes});
    };
    const RecordType& type = *spec().topology.components[plan.from].outputs[plan.output];
    inboxes_.at(to)->addSender(link, remoteReaders_.emplace_back(type, limits, returnCredit));
  }
}

void LocalTaskGroup::credit(const Credit& credit) {
  channels_.at(credit.channel)->sendCredit.giveBack(credit.batches, credit.bytes);
}

void LocalTaskGroup::release() noexcept {
  for (const auto& [number, channel] : channels_) channel->sendCredit.abandon();
  context_.shutdown();
}

}  // namespace osprey::detail
