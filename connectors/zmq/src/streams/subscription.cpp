#include "streams/subscription.hpp"

#include <sys/epoll.h>

#include <osprey/detail/config/text.hpp>
#include <osprey/detail/core/log.hpp>

namespace osprey::detail::streams {
namespace {

/// How long a stopping job waits for the next message from a publisher.
constexpr std::chrono::seconds drainTimeout{2};

void addTo(const Descriptor& epoll, int descriptor) {
  epoll_event readable{.events = EPOLLIN, .data = {}};
  if (epoll_ctl(epoll.get(), EPOLL_CTL_ADD, descriptor, &readable) != 0)
    throw Error{"cannot watch a socket: " + lastError().message()};
}

// These add 1 to the split's number, as a `Collector` does.
Control splitOpened(std::uint64_t split) { return {Control::Kind::SplitOpened, split + 1}; }
Control splitEnded(std::uint64_t split) { return {Control::Kind::SplitEnded, split + 1}; }

}  // namespace

Subscription::Subscription(const SubscribeOptions& options, const RecordType& type,
                           const TaskContext& task, Counter missed, SubscriberState& state)
    : options_{options},
      type_{&type},
      name_{task.name()},
      settings_{StreamSettings::of(task.config())},
      missedCounter_{std::move(missed)},
      state_{&state},
      splitsOfLastRun_{state.splits},
      epoll_{epoll_create1(EPOLL_CLOEXEC)},
      watcher_{settings_.discovery, [this](Registry& registry) { readRegistry(registry); }} {
  addTo(epoll_, registryRead_.descriptor());
  frontier_.open(noSplit);  // stands for the publishers that are still to come
  options.refreshSignal->add(watcher_);
}

Subscription::~Subscription() {
  options_.refreshSignal->remove(watcher_);
  if (missed_ > 0) logWarning(fmt::format("{} missed {} records in all", name_, missed_));
}

void Subscription::passTo(const RecordType& type, const TaskContext& task, Counter missed,
                          SubscriberState& state) {
  type_ = &type;
  name_ = task.name();
  missedCounter_ = std::move(missed);
  state_ = &state;
  idle_ = false;
  isNewTask_ = true;
}

void Subscription::announceSplits(Outlet& outlet) {
  for (const PublisherConnection& connection : connections_) {
    outlet.announce(splitOpened(connection.split));
    outlet.nameSplit(connection.split + 1, "the publisher " + connection.publisher().fullName());
  }
  if (!awaitsMore_) outlet.announce({Control::Kind::SplitEnded, wholeInput});
}

Poll Subscription::next(Outlet& outlet, TakeRecord take) {
  if (std::exchange(isNewTask_, false)) announceSplits(outlet);
  updateConnections(outlet);
  bool any = false;
  for (auto connection = connections_.begin(); connection != connections_.end();) {
    const bool received = connection->receive(message_);
    any |= received;
    if (received ? read(*connection, outlet, take) : keepsWaitingFor(*connection)) {
      ++connection;
    } else {
      removeConnection(*connection, outlet);
      connection = connections_.erase(connection);
    }
  }
  announce(outlet);
  if (!drainEnd_ && options_.ends > 0 && state_->ends >= options_.ends) drain();
  if (drainEnd_) {
    const auto now = std::chrono::steady_clock::now();
    if (any) drainEnd_ = now + drainTimeout;
    if (connections_.empty() || now > *drainEnd_) return Poll::Done;
  }
  // Each read of the registry also wakes this task, which then notices connections that have timed
  // out.
  watcher_.forcePolling(drainEnd_ || lacksPublisher());
  return any ? Poll::More : Poll::Idle;
}

void Subscription::drain() {
  drainEnd_ = std::chrono::steady_clock::now() + drainTimeout;
  for (PublisherConnection& connection : connections_) connection.requestBye();
}

void Subscription::readRegistry(Registry& registry) {
  const StreamDirectory directory{registry, options_.stream};
  directory.registerSubscriber(instance_);
  std::vector<RegisteredPublisher> found = directory.publishers();
  const std::scoped_lock lock{mutex_};
  latestPublishers_ = std::move(found);
  registryRead_.set();
}

void Subscription::updateConnections(Outlet& outlet) {
  {
    const std::scoped_lock lock{mutex_};
    if (!latestPublishers_) return;
    publishers_ = std::move(*latestPublishers_);
    latestPublishers_.reset();
    registryRead_.reset();
  }
  if (drainEnd_) return;
  for (PublisherConnection& connection : connections_) connection.listed = false;
  std::set<std::string> ignored;
  std::vector<std::string> refusals;
  for (const auto& [publisher, disabled] : publishers_) {
    const auto connection = std::ranges::find(
        connections_, publisher.instance,
        [](const PublisherConnection& each) { return each.publisher().instance; });
    if (connection != connections_.end()) {
      connection->listed = !disabled;
      if (disabled) connection->requestBye();
    } else if (ignored_.contains(publisher.instance)) {
      ignored.insert(publisher.instance);
    } else if (!disabled) {
      try {
        connect(publisher, outlet);
      } catch (const Error& error) {
        ignored.insert(publisher.instance);
        refusals.push_back(fmt::format("{} is refused as a publisher of '{}': {}",
                                       publisher.fullName(), options_.stream, error.what()));
      }
    }
  }
  ignored_ = std::move(ignored);
  releaseWatermark(outlet);
  // After one publisher has been accepted, a mismatch is the new publisher's fault, and only a
  // warning.
  if (!refusals.empty() && !hasAccepted_) throw Error{refusals.front()};
  std::ranges::for_each(refusals, logWarning);
}

void Subscription::connect(const PublisherInfo& publisher, Outlet& outlet) {
  PublisherConnection& connection =
      connections_.emplace_back(context_, publisher, *type_, settings_);
  hasAccepted_ = true;
  addTo(epoll_, connection.descriptor());
  frontier_.open(connection.split);
  state_->splits.push_back(connection.split);
  outlet.announce(splitOpened(connection.split));

  // A publisher that returns after a rescale or a restart continues from its old watermark.
  const auto earlier = std::ranges::find_if(connections_, [&](const PublisherConnection& each) {
    return each.count && !each.overdue && !each.byeRequested &&
           (each.paused || !each.connected()) && each.publisher().name() == publisher.name();
  });
  if (earlier != connections_.end()) {
    std::swap(earlier->split, connection.split);
    markOverdue(*earlier);
  }
  outlet.nameSplit(connection.split + 1, "the publisher " + publisher.fullName());
}

void Subscription::releaseWatermark(Outlet& outlet) {
  const auto present = static_cast<std::size_t>(
      std::ranges::count(connections_, false, &PublisherConnection::overdue));
  if (!awaitsMore_ || present == 0 || state_->ends + present < options_.ends) return;
  awaitsMore_ = false;
  frontier_.end(noSplit);
  outlet.announce({Control::Kind::SplitEnded, wholeInput});
  for (const std::uint64_t split : splitsOfLastRun_) {
    std::erase(state_->splits, split);
    outlet.announce(splitEnded(split));
  }
}

bool Subscription::read(PublisherConnection& connection, Outlet& outlet, TakeRecord take) {
  constexpr std::size_t deepestNesting = 1024;
  Reader reader{message_.to_string_view(), deepestNesting};
  const auto header = reader.read<Header>();
  const std::uint64_t had = connection.count.value_or(header.before);
  if (header.before > had) noteMissed(connection, header.before - had);
  connection.count = std::max(had, header.before);
  connection.overdue = false;
  connection.paused = header.kind == Header::Kind::Pause;
  connection.idle = header.idle && reader.remaining() == 0;
  frontier_.advance(connection.split, header.watermark);
  frontier_.setIdle(connection.split, connection.idle);
  announce(outlet);
  // After a reconnection, the publisher may send records that have already been read.
  if (header.before >= had) readRecords(connection, reader, outlet, take);
  connection.acknowledge(header.serial);
  if (header.kind == Header::Kind::End) {
    ++state_->ends;
    ignored_.insert(connection.publisher().instance);
  }
  return header.kind == Header::Kind::Flow || connection.paused;
}

void Subscription::readRecords(PublisherConnection& connection, Reader& reader, Outlet& outlet,
                               TakeRecord take) {
  if (reader.remaining() > 0) outlet.enterSplit(connection.split + 1);
  const Timestamp ceiling = frontier_.ceilingFor(connection.split);
  Timestamp watermark = Timestamp::min();
  std::uint64_t records = 0;
  while (reader.remaining() > 0) {
    watermark = reader.read<Timestamp>();
    outlet.advance(std::min(watermark, ceiling));
    for (std::uint64_t left = reader.readSize(); left > 0; --left, ++records) {
      outlet.stamp(reader.read<Timestamp>());
      take(reader, outlet);
    }
  }
  connection.count = connection.count.value_or(0) + records;
  frontier_.advance(connection.split, watermark);
}

void Subscription::noteMissed(const PublisherConnection& connection, std::uint64_t records) {
  if (missed_ == 0) {
    logWarning(
        fmt::format("{} has missed records from {}, since it fell behind or lost its connection",
                    name_, connection.publisher().fullName()));
  }
  missed_ += records;
  missedCounter_.add(records);
}

/// A connection is kept after its registry entry has gone, so that no records are lost when a
/// publisher loses only the registry. It is also kept for the time-out after a disconnection,
/// because the publisher may return.
bool Subscription::keepsWaitingFor(PublisherConnection& connection) {
  if (connection.connected()) return true;
  if (connection.byeRequested || (!connection.listed && !connection.count)) return false;
  if (!connection.overdue && connection.downFor(settings_.discovery.timeout))
    markOverdue(connection);
  return connection.listed || !connection.overdue;
}

void Subscription::markOverdue(PublisherConnection& connection) {
  connection.overdue = true;
  frontier_.setIdle(connection.split, true);
  const PublisherInfo& publisher = connection.publisher();
  if (!connection.count) {
    logWarning(fmt::format(
        "{} has had no answer from {} at {} port {} for {}{}", name_, publisher.fullName(),
        publisher.address, publisher.port, formatDuration(settings_.discovery.timeout),
        publisher.publicKey.empty() ? "" : ": see whether it trusts this job's key"));
  } else if (!connection.paused) {
    logWarning(fmt::format("{} has lost {} before the end of its stream, and may lack records",
                           name_, publisher.fullName()));
  }
}

void Subscription::removeConnection(const PublisherConnection& connection, Outlet& outlet) {
  epoll_ctl(epoll_.get(), EPOLL_CTL_DEL, connection.descriptor(), nullptr);
  if (connection.listed) watcher_.requestRefresh();
  frontier_.end(connection.split);
  std::erase(state_->splits, connection.split);
  outlet.nameSplit(connection.split + 1, {});
  outlet.announce(splitEnded(connection.split));
}

void Subscription::announce(Outlet& outlet) {
  outlet.advance(frontier_.watermark());
  const bool idle = !awaitsMore_ && !connections_.empty() &&
                    std::ranges::all_of(connections_, &PublisherConnection::idle);
  if (std::exchange(idle_, idle) != idle)
    outlet.announce({idle ? Control::Kind::Idle : Control::Kind::Active});
}

bool Subscription::lacksPublisher() const {
  const bool onDemand = settings_.discovery.mode == DiscoveryMode::Demand;
  const auto isWanted = [&](const RegisteredPublisher& each) {
    return (onDemand || !each.disabled) && !ignored_.contains(each.publisher.instance);
  };
  return (onDemand && connections_.empty()) ||
         !std::ranges::all_of(connections_, &PublisherConnection::connected) ||
         std::ranges::count_if(publishers_, isWanted) >
             std::ranges::count_if(connections_, &PublisherConnection::listed);
}

}  // namespace osprey::detail::streams
