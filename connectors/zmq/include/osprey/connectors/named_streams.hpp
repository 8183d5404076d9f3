// Streams between jobs, which are found by their name. docs/streams.md says what is delivered.
#pragma once

#include <osprey/detail/dsl/operators/spout.hpp>
#include <osprey/kit/options.hpp>

namespace osprey {
namespace detail {

struct PublishOptions {
  std::string stream{};
  std::size_t subscribers = 1;
  bool drops = false;
  Duration linger = std::chrono::seconds{5};
  std::map<std::string, std::string> metadata{};
};

/// Lets a program make its subscribers read the registry again.
class RefreshSignal;

struct SubscribeOptions {
  std::string stream{};
  /// The stream ends after this many publishers have ended. With 0, it never ends.
  std::size_t ends = 0;
  std::shared_ptr<RefreshSignal> refreshSignal{};
};

Port addPublisher(const Port& input, const PublishOptions& options);

SubscribeOptions subscribeOptions(std::string stream);
void requestRefresh(RefreshSignal& refreshSignal);

/// Reads one record, and gives it to the outlet.
using TakeRecord = void (*)(Reader& reader, Outlet& outlet);

namespace streams {
class Subscription;
}  // namespace streams

struct SubscriberState {
  /// The open splits, one for each publisher.
  std::vector<std::uint64_t> splits{};
  /// How many publishers have ended their streams.
  std::uint64_t ends = 0;
};
OSPREY_FIELDS(SubscriberState, splits, ends);

/// The members of the spout that do not depend on the record type.
class AnySubscriber {
 public:
  SubscriberState state;

  AnySubscriber(SubscribeOptions options, const RecordType& type)
      : options_{std::move(options)}, type_{&type} {}

  void configure(Configurer& configurer);
  void setup(const TaskContext& task);
  [[nodiscard]] int waitOn() const;
  void drain();
  void teardown();

 protected:
  Poll read(Outlet& outlet, TakeRecord take);

 private:
  [[nodiscard]] std::string connectionKey() const;

  SubscribeOptions options_;
  const RecordType* type_;
  std::optional<Counter> missed_;
  KeptConnections* kept_ = nullptr;
  std::shared_ptr<streams::Subscription> subscription_;  // made by `setup`
};

template <class T>
struct SubscriberSpout : AnySubscriber {
  using Output = T;
  using AnySubscriber::AnySubscriber;

  Poll next(Collector<T>& out) {
    return read(Access::outlet(out),
                [](Reader& reader, Outlet& outlet) { emit<T>(outlet, reader.read<T>()); });
  }
};

template <class T>
consteval bool checkPublishable() {
  static_assert(Encodable<T>,
                "osprey: the records of a named stream must be encodable: see whether the type "
                "needs OSPREY_FIELDS or an osprey::Codec");
  return Encodable<T>;
}

}  // namespace detail

/// A sink that publishes a named stream to other jobs. Make one with `publish`, and pass it to
/// `StreamProducer::to`. Each option returns a changed copy.
class PublishSink : public detail::OptionsBuilder<PublishSink, detail::PublishOptions> {
  using O = detail::PublishOptions;

 public:
  using OptionsBuilder::OptionsBuilder;

  /// Makes each record wait until `count` subscribers are connected. The default is one. With 0,
  /// records that are published while there is no subscriber are lost.
  [[nodiscard]] PublishSink waitForSubscribers(std::size_t count = 1) const {
    return with(&O::subscribers, count);
  }
  /// Drops records for a subscriber that falls behind, so that it does not slow this job.
  [[nodiscard]] PublishSink dropWhenSlow(bool drops = true) const { return with(&O::drops, drops); }
  /// Sets how long a stopping job waits for a subscriber that takes no records. The default is 5 s.
  [[nodiscard]] PublishSink linger(Duration time) const { return with(&O::linger, time); }

  /// Adds a key and a value to the publisher's entry, which `osprey streams --json` shows.
  [[nodiscard]] PublishSink metadata(const std::string& key, std::string value) const {
    std::map<std::string, std::string> all = options().metadata;
    all[key] = std::move(value);
    return with(&O::metadata, std::move(all));
  }

  /// Adds the publisher to the plan. `StreamProducer::to` calls this. Throws `UsageError` if the
  /// stream's name or a setting is wrong.
  template <class T>
  [[nodiscard]] detail::Port attach(const detail::Port& input) const {
    if constexpr (detail::checkPublishable<T>()) return addPublisher(input, options());
    return input;
  }
};

/// A source that reads a named stream from all its publishers. Make one with `subscribe`, and pass
/// it to `Environment::from`. Each option returns a changed copy.
template <class T>
class SubscribeSource
    : public detail::OptionsBuilder<SubscribeSource<T>, detail::SubscribeOptions> {
 public:
  using detail::OptionsBuilder<SubscribeSource, detail::SubscribeOptions>::OptionsBuilder;

  /// Ends the stream when this many publishers have ended theirs. The watermark also waits until
  /// this many have appeared. Without this call, the stream never ends.
  [[nodiscard]] SubscribeSource endAfterPublishers(std::size_t publishers = 1) const {
    return this->with(&detail::SubscribeOptions::ends, publishers);
  }

  /// Makes the job read the list of publishers now, which is needed when `osprey.discovery.mode` is
  /// `demand`. Any thread may call it, on any copy of the source.
  void refresh() const { requestRefresh(*this->options().refreshSignal); }

  /// Returns the spout. `Environment::from` calls this.
  [[nodiscard]] detail::SubscriberSpout<T> spout() const {
    [[maybe_unused]] constexpr bool encodable = detail::checkPublishable<T>();
    return {this->options(), detail::recordType<T>};
  }
};

/// Returns a sink that publishes its records under the name `stream`. The records must be
/// encodable. A name is one line of 1 to 80 bytes, and any other refuses the job with `UsageError`.
[[nodiscard]] inline PublishSink publish(std::string stream) {
  return PublishSink{{.stream = std::move(stream)}};
}

/// Returns a source that reads what other jobs publish under the name `stream`. `T` must be
/// encodable, and must be the publishers' record type. A wrong name or setting refuses the job with
/// `UsageError`.
template <class T>
[[nodiscard]] SubscribeSource<T> subscribe(std::string stream) {
  return SubscribeSource<T>{detail::subscribeOptions(std::move(stream))};
}

}  // namespace osprey
