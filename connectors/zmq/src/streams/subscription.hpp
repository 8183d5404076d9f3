// One stream from all the publishers of a name, as they come and go.
#pragma once

#include <list>
#include <mutex>
#include <osprey/connectors/named_streams.hpp>
#include <osprey/detail/core/descriptor.hpp>
#include <osprey/detail/core/frontier.hpp>
#include <osprey/detail/discovery/registry_watcher.hpp>
#include <set>

#include "streams/publisher_connection.hpp"

namespace osprey::detail {

/// Passes `SubscribeSource::refresh` on to the watchers of the running subscriptions. Thread-safe.
class RefreshSignal {
 public:
  void requestRefresh();
  void add(const RegistryWatcher& watcher);
  void remove(const RegistryWatcher& watcher);

 private:
  std::mutex mutex_;
  std::set<const RegistryWatcher*> watchers_;
};

namespace streams {

/// Implements the calls of the spout. Only the task's thread may call it. The watermark is the
/// minimum of the publishers' watermarks.
class Subscription {
 public:
  /// It keeps `state` up to date. `type` and `state` must be valid while it is called.
  Subscription(const SubscribeOptions& options, const RecordType& type, const TaskContext& task,
               Counter missed, SubscriberState& state);
  Subscription(const Subscription&) = delete;
  Subscription& operator=(const Subscription&) = delete;
  ~Subscription();

  /// Goes on for another task, whose spout has the same stream and type.
  void passTo(const RecordType& type, const TaskContext& task, Counter missed,
              SubscriberState& state);

  Poll next(Outlet& outlet, TakeRecord take);
  [[nodiscard]] int waitOn() const { return epoll_.get(); }
  void drain();

 private:
  /// `RegistryWatcher` calls this, on its own thread.
  void readRegistry(Registry& registry);
  /// Opens and closes connections to match the latest read of the registry.
  void updateConnections(Outlet& outlet);
  void connect(const PublisherInfo& publisher, Outlet& outlet);
  /// Handles the received message. Returns false if the connection has ended.
  bool read(PublisherConnection& connection, Outlet& outlet, TakeRecord take);
  void readRecords(PublisherConnection& connection, Reader& reader, Outlet& outlet,
                   TakeRecord take);
  void noteMissed(const PublisherConnection& connection, std::uint64_t records);
  void releaseWatermark(Outlet& outlet);
  bool keepsWaitingFor(PublisherConnection& connection);
  void markOverdue(PublisherConnection& connection);
  void removeConnection(const PublisherConnection& connection, Outlet& outlet);
  void announce(Outlet& outlet);
  void announceSplits(Outlet& outlet);
  [[nodiscard]] bool lacksPublisher() const;

  SubscribeOptions options_;
  const RecordType* type_;
  std::string name_;
  StreamSettings settings_;
  Counter missedCounter_;
  std::uint64_t missed_ = 0;
  SubscriberState* state_;
  std::vector<std::uint64_t> splitsOfLastRun_;

  zmq::context_t context_;
  std::list<PublisherConnection> connections_;
  zmq::message_t message_;
  Descriptor epoll_;  // an epoll of the connections and of `registryRead_`
  Frontier frontier_;
  bool idle_ = false;
  bool isNewTask_ = false;
  bool hasAccepted_ = false;
  bool awaitsMore_ = true;
  std::vector<RegisteredPublisher> publishers_;
  std::set<std::string> ignored_;  // the instances that have ended, or been refused
  std::optional<std::chrono::steady_clock::time_point> drainEnd_;

  const std::string instance_ = randomName();
  std::mutex mutex_;  // guards `latestPublishers_`
  std::optional<std::vector<RegisteredPublisher>> latestPublishers_;
  Event registryRead_;
  RegistryWatcher watcher_;
};

}  // namespace streams
}  // namespace osprey::detail
