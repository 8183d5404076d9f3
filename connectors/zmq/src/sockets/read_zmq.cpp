#include <osprey/connectors/zmq.hpp>
#include <osprey/detail/core/kept_connections.hpp>
#include <osprey/detail/core/log.hpp>
#include <osprey/detail/kit/formats/message_decoder.hpp>

#include "sockets/connection_monitor.hpp"
#include "sockets/poller.hpp"

namespace osprey::detail {
namespace {

/// Limits how long a stopping job keeps reading. Each sender has a queue, and the number of senders
/// is not known. So reading ends only when both a count and a time have been exceeded.
struct DrainLimit {
  std::int64_t messagesLeft;
  std::chrono::steady_clock::time_point end =
      std::chrono::steady_clock::now() + std::chrono::seconds{5};

  bool isOverdue() { return --messagesLeft < 0 && std::chrono::steady_clock::now() > end; }
};

/// The message size at which ZeroMQ disconnects the sender, to bound memory. It is well above
/// `maxRecordBytes`, because the messages behind that one are lost too. A bound socket cannot
/// distinguish this from a sender that has left. So its limit is far higher, and a long message can
/// be counted as a bad record.
std::int64_t hardLimit(const ReadOptions& options, bool binds) {
  constexpr std::size_t most = std::numeric_limits<std::int64_t>::max() / 4;
  const std::size_t least = std::size_t{binds ? 1024U : 64U} << 20U;
  return static_cast<std::int64_t>(std::max(4 * std::min(options.maxRecordBytes, most), least));
}

/// A source's socket, which may pass from one task to the next.
struct ReceivingSocket {
  explicit ReceivingSocket(const ReadOptions& options)
      : external{options.topic ? zmq::socket_type::sub : zmq::socket_type::pull, options} {
    const bool binds = options.binds.value_or(!options.topic);
    external.socket.set(zmq::sockopt::maxmsgsize, hardLimit(options, binds));
    if (options.topic) external.socket.set(zmq::sockopt::subscribe, *options.topic);
    if (!binds) {
      monitor = std::make_unique<ConnectionMonitor>(external);
      poller = std::make_unique<Poller>(
          std::array{external.socket.get(zmq::sockopt::fd), monitor->descriptor()});
    }
    external.attach(options.endpoint, binds);
  }

  ExternalSocket external;
  // Only a socket that connects has these two.
  std::unique_ptr<ConnectionMonitor> monitor;
  std::unique_ptr<Poller> poller;
  std::uint64_t messages = 0;
  std::size_t ends = 0;
};

class ZmqReader final : public SourceReader {
 public:
  ZmqReader(const ReadOptions& options, std::unique_ptr<Decoder> decoder, KeptConnections& kept)
      : options_{&options},
        decoder_{std::move(decoder)},
        kept_{&kept},
        key_{connectionKey("readZmq", options)},
        socket_{kept.take<ReceivingSocket>(key_)} {
    if (!socket_) socket_ = std::make_shared<ReceivingSocket>(options);
  }
  ZmqReader(const ZmqReader&) = delete;
  ZmqReader& operator=(const ZmqReader&) = delete;
  ~ZmqReader() override { kept_->leave(key_, socket_); }

  Poll next(RecordOutput& output) override {
    if (socket_->ends >= std::max<std::size_t>(options_->peers, 1)) return Poll::Done;
    if (drain_ && drain_->isOverdue()) {
      logWarning(fmt::format(
          "messages at {} may be left unread, since they kept coming as the job stopped",
          options_->endpoint));
      return Poll::Done;
    }
    // The frames of a message come together. Those before the last are a topic or an envelope.
    do {
      if (!retryIfInterrupted(
              [&] { return socket_->external.socket.recv(frame_, zmq::recv_flags::dontwait); })) {
        if (socket_->monitor && restoreConnection(output)) return Poll::More;
        return drain_ ? Poll::Done : Poll::Idle;
      }
    } while (frame_.more());

    const std::string_view text = frame_.to_string_view();
    const RecordLocation location{options_->endpoint, ++socket_->messages, "message"};
    if (text == options_->endMark) {
      ++socket_->ends;
    } else {
      deliverMessage(output, *decoder_, location, text, options_->maxRecordBytes);
    }
    return Poll::More;
  }

  /// The descriptor is edge-triggered. That is enough, because `Idle` is returned only after a
  /// failed `recv`.
  [[nodiscard]] int waitOn() const override {
    return socket_->poller ? socket_->poller->descriptor()
                           : socket_->external.socket.get(zmq::sockopt::fd);
  }

  /// Takes what has arrived, but does not let a busy sender keep the job going.
  bool drain() override {
    drain_ = DrainLimit{2 * static_cast<std::int64_t>(options_->queueSize)};
    return true;
  }

 private:
  /// Connects again if ZeroMQ has given the connection up, and returns whether it had.
  bool restoreConnection(RecordOutput& output) {
    const auto error = socket_->monitor->reconnectIfGivenUp();
    socket_->poller->wakeAt(socket_->monitor->reconnectDue());
    if (error == ConnectionMonitor::ProtocolError::InMessage) {
      reject(output, {options_->endpoint, ++socket_->messages, "message"}, "",
             DecodeError{
                 "the message is longer than {} bytes or is malformed, so ZeroMQ has dropped it "
                 "with those that were on their way behind it; see maxRecordBytes",
                 hardLimit(*options_, false)});
    } else if (error && !std::exchange(warnedOfKind_, true)) {
      logWarning(fmt::format("waiting for a peer at {}: the one there is no {} socket",
                             options_->endpoint, options_->topic ? "PUB" : "PUSH"));
    }
    return error.has_value();
  }

  const ReadOptions* options_;
  std::unique_ptr<Decoder> decoder_;
  KeptConnections* kept_;
  std::string key_;
  std::shared_ptr<ReceivingSocket> socket_;
  bool warnedOfKind_ = false;
  zmq::message_t frame_;
  std::optional<DrainLimit> drain_;
};

class ZmqSourceFactory final : public SourceFactory {
 public:
  ZmqSourceFactory(ReadOptions options, MessageType type)
      : options_{std::move(options)}, type_{type} {}

  void configure(Configurer& configurer) override {
    configureDecoding(options_, configurer);
    options_.endpoint = checkedEndpoint(options_);
    messageDecoder(options_, type_, "readZmq");  // refuses a format that the type does not have
    configurer.kind("ReadZmqProducer")
        .promises(Guarantee::AtMostOnce, "a socket cannot be read again")
        .keepsConnection()
        .single("it reads one socket; call shuffle() to spread what follows");
    if (!options_.endMark) configurer.endless();
  }

  std::unique_ptr<SourceReader> open(const TaskContext& task, SourceState& /*state*/) override {
    options_.usedFields = dataflowOf(task).usedFields;
    return std::make_unique<ZmqReader>(options_, messageDecoder(options_, type_, "readZmq"),
                                       keptConnectionsOf(task));
  }

 private:
  ReadOptions options_;
  MessageType type_;
};

}  // namespace

std::shared_ptr<SourceFactory> zmqSourceFactory(const ReadOptions& options, MessageType type) {
  return std::make_shared<ZmqSourceFactory>(options, type);
}

}  // namespace osprey::detail
