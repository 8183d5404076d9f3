#include <fmt/format.h>

#include <osprey/connectors/zmq.hpp>
#include <osprey/runtime/log.hpp>
#include <thread>

#include "zmq/backlog.hpp"

namespace osprey::detail {
namespace {

constexpr std::chrono::milliseconds lookAround{50};

bool mayDrop(const WriteOptions& options) { return options.topic && options.peers == 0; }

/// Decides how long to wait for a peer that takes nothing: for ever, unless the job is ending.
class Patience {
 public:
  Patience(const TaskContext& task, const WriteOptions& options)
      : task_{&task}, options_{&options} {}

  void progressed() { since_.reset(); }

  [[nodiscard]] bool spent(bool dropping) {
    const auto now = std::chrono::steady_clock::now();
    const Duration waited = now - since_.value_or(now);
    if (!since_) since_ = now;
    return task_->jobFailed() || ((dropping || task_->jobStopping()) && waited >= options_->linger);
  }

  void remarkIfLong(bool refused) {
    constexpr std::chrono::seconds aWhile{2};
    if (!since_ || std::chrono::steady_clock::now() - *since_ < aWhile ||
        std::exchange(remarked_, true))
      return;
    warn(fmt::format("{} is waiting for a peer at {}{}", task_->name(), options_->endpoint,
                     !refused          ? ""
                     : options_->topic ? ": the one there is no SUB socket"
                                       : ": the one there is no PULL socket"));
  }

 private:
  const TaskContext* task_;
  const WriteOptions* options_;
  std::optional<std::chrono::steady_clock::time_point> since_;
  bool remarked_ = false;
};

class Sender {
 public:
  Sender(const TaskContext& task, const WriteOptions& options)
      : options_{&options},
        patience_{task, options},
        outer_{!options.topic      ? zmq::socket_type::push
               : options.peers > 0 ? zmq::socket_type::xpub
                                   : zmq::socket_type::pub,
               options},
        backlog_{outer_, held_} {
    outer_.socket.set(zmq::sockopt::sndtimeo, static_cast<int>(lookAround.count()));
    outer_.socket.set(zmq::sockopt::rcvtimeo, static_cast<int>(lookAround.count()));
    if (options.peers > 0) {
      outer_.socket.set(zmq::sockopt::xpub_verbose, 1);
      outer_.socket.set(zmq::sockopt::xpub_nodrop, true);
    }
    outer_.attach(options.endpoint, options.binds.value_or(options.topic.has_value()));
  }

  Sender(const Sender&) = delete;
  Sender& operator=(const Sender&) = delete;
  // With no one to read them, the last events would block ZeroMQ's thread.
  ~Sender() { zmq_socket_monitor(outer_.socket.handle(), nullptr, 0); }

  void send(std::string_view bytes) {
    // ZeroMQ drops what it has queued for a peer that turns out to be of the wrong kind.
    while (!options_->topic && !backlog_.greeted()) {
      backlog_.awaitNews(lookAround);
      waitOrGiveUp();
    }
    while (subscribers_ < options_->peers) {
      if (!hearSubscriber(zmq::recv_flags::none)) waitOrGiveUp();
    }
    if (options_->topic && !options_->topic->empty())
      sendFrame(zmq::message_t{*options_->topic}, zmq::send_flags::sndmore);
    sendFrame(backlog_.track(bytes), zmq::send_flags::none);
  }

  /// Keeps the queues of news short.
  void listen() {
    backlog_.update();
    while (options_->peers > 0 && hearSubscriber(zmq::recv_flags::dontwait)) {
    }
  }

  /// Waits until the peers have all that was sent. It looks twice, since ZeroMQ holds a few bytes
  /// between its queue and the kernel's.
  void finish() {
    constexpr std::chrono::milliseconds pause{5};
    std::pair<std::uint64_t, std::uint64_t> last{1, 1};
    while (true) {
      listen();
      static_cast<void>(uninterrupted(
          [&] { return outer_.socket.get(zmq::sockopt::events); }));  // lets it drop lost peers
      const std::pair left{backlog_.messages(), backlog_.bytes()};
      if (left == last && left.first == 0 && left.second == 0) return;
      if (std::exchange(last, left) != left) patience_.progressed();
      if (mayDrop(*options_)) {
        if (patience_.spent(true)) return;
      } else {
        waitOrGiveUp();
      }
      std::this_thread::sleep_for(pause);
    }
  }

 private:
  void sendFrame(zmq::message_t frame, zmq::send_flags flags) {
    while (!uninterrupted([&] { return outer_.socket.send(frame, flags); })) waitOrGiveUp();
    patience_.progressed();
  }

  bool hearSubscriber(zmq::recv_flags flags) {
    zmq::message_t frame;
    if (!uninterrupted([&] { return outer_.socket.recv(frame, flags); })) return false;
    const std::string_view news = frame.to_string_view();
    const std::string topic = options_->topic.value_or("");
    if (news.starts_with('\1') && (topic.empty() || topic.starts_with(news.substr(1))))
      ++subscribers_;
    return true;
  }

  void waitOrGiveUp() {
    backlog_.update();
    if (patience_.spent(false)) {
      throw Error{fmt::format("the job has stopped with records unsent, since {} at {}",
                              backlog_.hasPeers() ? "they are not being taken" : "there is no peer",
                              options_->endpoint)};
    }
    if (!backlog_.greeted() || !backlog_.hasPeers() || subscribers_ < options_->peers)
      patience_.remarkIfLong(backlog_.refused());
  }

  const WriteOptions* options_;
  Patience patience_;
  Backlog::Count held_ = 0;
  OuterSocket outer_;
  Backlog backlog_;
  std::size_t subscribers_ = 0;
};

class ZmqWriting final : public Writing {
 public:
  /// The arguments must outlive it.
  ZmqWriting(const TaskContext& task, const WriteOptions& options, const Encode& encode)
      : options_{&options}, encode_{&encode}, sender_{task, options} {}

  void write(const void* record) override {
    bytes_.clear();
    (*encode_)(bytes_, record);
    if (bytes_ == options_->endMark)
      throw Error{"a record is the same as the message that endWith gives"};
    sender_.send(bytes_);
    unsettled_ = true;
  }

  void flush() override { sender_.listen(); }

  void finish() override {
    if (options_->endMark) sender_.send(*options_->endMark);
    sender_.finish();
    unsettled_ = false;
  }

  /// A checkpoint covers only what has left this process.
  std::string prepare() override {
    if (!mayDrop(*options_) && std::exchange(unsettled_, false)) sender_.finish();
    return {};
  }

 private:
  const WriteOptions* options_;
  const Encode* encode_;
  Sender sender_;
  std::string bytes_;
  bool unsettled_ = false;
};

class ZmqDestination final : public Destination {
 public:
  ZmqDestination(WriteOptions options, Encode encode)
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

  std::unique_ptr<Writing> open(const TaskContext& task, SinkState& /*state*/) override {
    return std::make_unique<ZmqWriting>(task, options_, encode_);
  }

 private:
  WriteOptions options_;
  Encode encode_;
};

}  // namespace

std::shared_ptr<Destination> zmqDestination(const WriteOptions& options, Encode encode) {
  if (options.peers > 0 && !options.topic) throw UsageError{"waitForSubscribers needs publish"};
  if (encode) return std::make_shared<ZmqDestination>(options, std::move(encode));
  throw UsageError{options.format == Format::Binary
                       ? "writeZmq cannot write this type as binary(): give it a Codec"
                   : options.format == Format::Text
                       ? "writeZmq cannot write this type as text(): give it an operator<<"
                       : "writeZmq cannot write this type as JSON: name its fields with "
                         "OSPREY_FIELDS, or use binary()"};
}

}  // namespace osprey::detail
