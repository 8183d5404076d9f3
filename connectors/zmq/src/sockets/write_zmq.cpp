#include <fmt/format.h>

#include <osprey/connectors/zmq.hpp>
#include <osprey/detail/config/text.hpp>
#include <osprey/detail/core/kept_connections.hpp>
#include <osprey/detail/core/log.hpp>
#include <thread>

#include "sockets/backlog.hpp"
#include "sockets/heartbeat.hpp"
#include "sockets/subscriber_count.hpp"

namespace osprey::detail {
namespace {

constexpr std::chrono::milliseconds pollInterval{50};

bool mayDrop(const WriteOptions& options) { return options.topic && options.peers == 0; }

/// Times the wait for a peer that accepts nothing. The wait has no limit, unless the job is ending.
class PeerWaitTimer {
 public:
  PeerWaitTimer(const TaskContext& task, const WriteOptions& options)
      : task_{&task}, options_{&options} {}

  void reset() {
    since_.reset();
    warned_ = false;
  }

  [[nodiscard]] bool expired(bool dropping) {
    const auto now = std::chrono::steady_clock::now();
    const Duration waited = now - since_.value_or(now);
    if (!since_) since_ = now;
    return task_->jobFailed() || ((dropping || task_->jobStopping()) && waited >= options_->linger);
  }

  void warnIfLong(bool refused) {
    constexpr std::chrono::seconds warnAfter{2};
    if (!since_ || std::chrono::steady_clock::now() - *since_ < warnAfter ||
        std::exchange(warned_, true))
      return;
    logWarning(fmt::format("{} is waiting for a peer at {}{}", task_->name(), options_->endpoint,
                           !refused          ? ""
                           : options_->topic ? ": the one there is no SUB socket"
                                             : ": the one there is no PULL socket"));
  }

 private:
  const TaskContext* task_;
  const WriteOptions* options_;
  std::optional<std::chrono::steady_clock::time_point> since_;
  bool warned_ = false;
};

/// A sink's socket, which may pass from one task to the next.
class Sender {
 public:
  Sender(const TaskContext& task, const WriteOptions& options)
      : options_{&options},
        waitTimer_{task, options},
        external_{!options.topic      ? zmq::socket_type::push
                  : options.peers > 0 ? zmq::socket_type::xpub
                                      : zmq::socket_type::pub,
                  options},
        monitor_{external_} {
    external_.socket.set(zmq::sockopt::sndtimeo, static_cast<int>(pollInterval.count()));
    if (options.peers > 0) {
      subscribers_.emplace(external_.socket, monitor_, options.topic.value_or(""));
      external_.socket.set(zmq::sockopt::xpub_nodrop, true);
    }
    external_.attach(options.endpoint, options.binds.value_or(options.topic.has_value()));
  }

  /// Goes on for another task, whose options have the same `connectionKey`.
  void passTo(const TaskContext& task, const WriteOptions& options) {
    options_ = &options;
    waitTimer_ = {task, options};
  }

  void send(std::string_view bytes) {
    // ZeroMQ drops what it has queued for a peer that turns out to be of the wrong kind.
    while (!options_->topic && !monitor_.handshakeSucceeded()) {
      monitor_.await(pollInterval);
      waitOrGiveUp();
    }
    if (subscribers_) awaitSubscribers(*subscribers_);
    if (options_->topic && !options_->topic->empty())
      sendFrame(zmq::message_t{*options_->topic}, zmq::send_flags::sndmore);
    sendFrame(backlog_.track(bytes), zmq::send_flags::none);
  }

  /// Processes the peers that have connected or left, and closes or restores broken connections.
  void updateConnections() {
    lastUpdate_ = std::chrono::steady_clock::now();
    if (subscribers_) subscribers_->update();
    monitor_.reconnectIfGivenUp();
    for (const auto& [connection, serial] : monitor_.connections()) {
      if (!closeIfUnanswered(connection, options_->heartbeatTimeout)) continue;
      logWarning(
          fmt::format("a peer at {} has not answered for {}, so it is disconnected, and the "
                      "messages on their way to it are lost",
                      options_->endpoint, formatDuration(options_->heartbeatTimeout)));
    }
  }

  /// Waits until the peers have received everything. It checks twice, because ZeroMQ holds a few
  /// bytes between its queue and the kernel's.
  void finish() {
    constexpr std::chrono::milliseconds pause{5};
    std::pair<std::uint64_t, std::uint64_t> last{1, 1};
    while (true) {
      updateConnections();
      static_cast<void>(retryIfInterrupted(
          [&] { return external_.socket.get(zmq::sockopt::events); }));  // lets it drop lost peers
      const std::pair left{backlog_.messages(), Backlog::bytes(monitor_)};
      if (left == last && left.first == 0 && left.second == 0) return;
      if (std::exchange(last, left) != left) waitTimer_.reset();
      if (mayDrop(*options_)) {
        if (waitTimer_.expired(true)) return;
      } else {
        waitOrGiveUp();
      }
      std::this_thread::sleep_for(pause);
    }
  }

 private:
  void sendFrame(zmq::message_t frame, zmq::send_flags flags) {
    while (!retryIfInterrupted([&] { return external_.socket.send(frame, flags); })) waitOrGiveUp();
    waitTimer_.reset();
  }

  /// XPUB drops a message that has no subscriber, but a check before each message would be slow.
  /// The backlog is discarded when the last subscriber leaves, so an empty backlog triggers a
  /// check.
  void awaitSubscribers(SubscriberCount& subscribers) {
    if (backlog_.messages() == 0 ||
        std::chrono::steady_clock::now() - lastUpdate_ > std::chrono::milliseconds{1}) {
      updateConnections();
    }
    while (lacksSubscribers()) {
      subscribers.await(pollInterval);
      waitOrGiveUp();
    }
  }

  [[nodiscard]] bool lacksSubscribers() const {
    return subscribers_ && subscribers_->get() < options_->peers;
  }

  void waitOrGiveUp() {
    updateConnections();
    const bool hasPeers = !monitor_.connections().empty();
    if (waitTimer_.expired(false)) {
      throw Error{fmt::format("the job has stopped with records unsent, since {} at {}",
                              hasPeers ? "they are not being taken" : "there is no peer",
                              options_->endpoint)};
    }
    if (!monitor_.handshakeSucceeded() || !hasPeers || lacksSubscribers())
      waitTimer_.warnIfLong(monitor_.refused());
  }

  const WriteOptions* options_;
  PeerWaitTimer waitTimer_;
  Backlog backlog_;
  ExternalSocket external_;
  ConnectionMonitor monitor_;
  std::optional<SubscriberCount> subscribers_;
  std::chrono::steady_clock::time_point lastUpdate_;
};

class ZmqWriter final : public SinkWriter {
 public:
  /// The arguments must outlive it.
  ZmqWriter(const TaskContext& task, const WriteOptions& options, const EncodeFunction& encode)
      : options_{&options},
        encode_{&encode},
        kept_{&keptConnectionsOf(task)},
        key_{connectionKey("writeZmq", options)},
        sender_{kept_->take<Sender>(key_)} {
    if (!sender_) sender_ = std::make_shared<Sender>(task, options);
    sender_->passTo(task, options);
  }
  ZmqWriter(const ZmqWriter&) = delete;
  ZmqWriter& operator=(const ZmqWriter&) = delete;
  ~ZmqWriter() override { kept_->leave(key_, sender_); }

  void write(const void* record) override {
    bytes_.clear();
    (*encode_)(bytes_, record);
    if (bytes_ == options_->endMark)
      throw Error{"a record is the same as the message that endWith gives"};
    sender_->send(bytes_);
    hasUnconfirmed_ = true;
  }

  void flush() override { sender_->updateConnections(); }

  void finish() override {
    if (options_->endMark) sender_->send(*options_->endMark);
    sender_->finish();
    hasUnconfirmed_ = false;
  }

  /// A checkpoint covers only what has left this process.
  std::string prepare() override {
    if (!mayDrop(*options_) && std::exchange(hasUnconfirmed_, false)) sender_->finish();
    return {};
  }

 private:
  const WriteOptions* options_;
  const EncodeFunction* encode_;
  KeptConnections* kept_;
  std::string key_;
  std::shared_ptr<Sender> sender_;
  std::string bytes_;
  bool hasUnconfirmed_ = false;
};

class ZmqSinkFactory final : public SinkFactory {
 public:
  ZmqSinkFactory(WriteOptions options, EncodeFunction encode)
      : options_{std::move(options)}, encode_{std::move(encode)} {
    options_.endpoint = checkedEndpoint(options_);
  }

  void configure(Configurer& configurer) override {
    configurer.kind("WriteZmqProducer").single("it writes one socket");
    if (mayDrop(options_)) {
      configurer.promises(Guarantee::None, "it publishes whether or not anyone listens");
    } else {
      configurer.promises(Guarantee::AtLeastOnce, "a message cannot be taken back");
    }
  }

  std::unique_ptr<SinkWriter> open(const TaskContext& task, SinkState& /*state*/) override {
    return std::make_unique<ZmqWriter>(task, options_, encode_);
  }

 private:
  WriteOptions options_;
  EncodeFunction encode_;
};

}  // namespace

std::shared_ptr<SinkFactory> zmqSinkFactory(const WriteOptions& options, EncodeFunction encode) {
  if (options.peers > 0 && !options.topic) throw UsageError{"waitForSubscribers needs publish"};
  if (!encode) refuseToEncode("writeZmq", options.format.value_or(Format::Json));
  return std::make_shared<ZmqSinkFactory>(options, std::move(encode));
}

}  // namespace osprey::detail
