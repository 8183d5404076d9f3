// The operator of `publish`. It is not an ordinary sink, because it must pass watermarks on.
#include <fmt/ranges.h>
#include <unistd.h>

#include <osprey/connectors/named_streams.hpp>
#include <osprey/detail/core/kept_connections.hpp>
#include <osprey/detail/core/log.hpp>
#include <osprey/detail/discovery/run_directory.hpp>

#include "streams/publisher_registration.hpp"
#include "streams/subscribers.hpp"

namespace osprey::detail {
namespace streams {
namespace {

using Steady = std::chrono::steady_clock;

/// Counts records that a subscriber may lack, and warns of them at the end.
struct LostRecordCounter {
  Counter counter;
  const char* description;
  std::uint64_t records = 0;

  void add(std::uint64_t more) {
    records += more;
    if (more > 0) counter.add(more);
  }

  void report(const std::string& publisher) {
    if (records > 0)
      logWarning(fmt::format("{} published {} record{} that {}", publisher, records,
                             records == 1 ? "" : "s", description));
    records = 0;
  }
};

struct PublisherArguments {
  PublishOptions options;
  LostRecordCounter undelivered;
  LostRecordCounter unconfirmed;
};

StreamSettings settingsOfPublisher(const Config& config) {
  StreamSettings settings = StreamSettings::of(config);
  if (!isLoopback(settings.address) && settings.secretKey.empty()) {
    throw UsageError{fmt::format(
        "osprey.streams.address is {}, beyond loopback, so osprey.streams.secretKey must be set. "
        "`osprey keys` makes one",
        settings.address)};
  }
  return settings;
}

/// A publisher's socket and registration, on their way from one task to the next.
struct KeptPublisher {
  KeptPublisher() = default;
  KeptPublisher(const KeptPublisher&) = delete;
  KeptPublisher& operator=(const KeptPublisher&) = delete;

  /// If the new plan has no such publisher, its subscribers see it leave in order.
  ~KeptPublisher() {
    if (!registration) return;
    try {
      subscribers->beginMessage(Header::Kind::Pause);
      subscribers->seal(0);
      subscribers->offer();
      registration->deregister();
    } catch (...) {
      logWarning(describeCurrentException());
    }
  }

  std::shared_ptr<const StreamSettings> settings;
  std::unique_ptr<Subscribers> subscribers;
  std::unique_ptr<PublisherRegistration> registration;
};

class Publisher final : public Operator {
 public:
  Publisher(const Wiring& wiring, PublisherArguments&& arguments)
      : wiring_{wiring},
        options_{std::move(arguments.options)},
        undelivered_{std::move(arguments.undelivered)},
        unconfirmed_{std::move(arguments.unconfirmed)},
        settings_{std::make_shared<StreamSettings>(settingsOfPublisher(wiring.task.config()))} {}

  void open() override {
    if (const auto kept = keptConnectionsOf(wiring_.task).take<KeptPublisher>(connectionKey()))
      return swapWith(*kept);
    const std::string instance = randomName();
    subscribers_ = std::make_unique<Subscribers>(*settings_, instance);
    registration_ =
        std::make_unique<PublisherRegistration>(options_.stream, listingOf(instance), *settings_);
    graceEnd_ = Steady::now() + settings_->discovery.interval + std::chrono::seconds{1};
  }

  /// If the stream has not ended and the job has not failed, the job is being suspended or
  /// its worker replaced. The subscribers are then sent a `Pause`.
  void close() override {
    if (!registration_) return;
    if (const auto kept = std::make_shared<KeptPublisher>();
        keptConnectionsOf(wiring_.task).leave(connectionKey(), kept)) {
      swapWith(*kept);
      return reportLosses();
    }
    if (!wiring_.task.jobFailed()) {
      subscribers_->beginMessage(Header::Kind::Pause);
      subscribers_->seal(0);
      stopsInOrder_ = true;
      await([&] { return subscribers_->offer() && !subscribers_->hasUnacked(); });
    }
    shutDown();
  }

  void process(Batch& batch, std::size_t /*input*/) override {
    if (!registration_) open();  // a resumed job has given more to a stream that had ended
    Timestamp watermark = clockIfUntimed();
    const auto advance = [&](Timestamp moved) {
      if (moved != Timestamp::max()) watermark = moved;
    };
    if (batch.size() == 0) {  // NOLINT(*-container-size-empty): it has marks
      forEachRowRange(batch, advance, [](std::size_t, std::size_t) {});
      subscribers_->advance(watermark);
      serve();
      return;
    }
    Writer writer{subscribers_->beginMessage(Header::Kind::Flow)};
    const std::span<const Timestamp> times = batch.times();
    const auto writeStretch = [&](std::size_t row, std::size_t end) {
      writer.write(watermark);
      writer.writeSize(end - row);
      for (; row < end; ++row) {
        writer.write(times.empty() ? watermark : times[row]);
        batch.encodeRecord(row, writer);
      }
    };
    forEachRowRange(batch, advance, writeStretch);
    writeStretch(0, 0);
    deliver(batch.size());
    subscribers_->endMessage(watermark);
  }

  void tick() override {
    if (!subscribers_) return;
    subscribers_->advance(clockIfUntimed());
    serve();
  }

  void control(const Control& message) override {
    using enum Control::Kind;
    if (!subscribers_) return;
    if (message.kind == Idle || message.kind == Active) {
      subscribers_->setIdle(message.kind == Idle);
      serve();
    }
    // A checkpoint covers only what the subscribers have taken.
    if (message.kind == Barrier && promisesDelivery(options_)) awaitAcks();
  }

  void finish() override {
    subscribers_->beginMessage(Header::Kind::End);
    deliver(0);
    awaitAcks();
    shutDown();
  }

  static bool promisesDelivery(const PublishOptions& options) {
    return options.subscribers > 0 && !options.drops;
  }

 private:
  [[nodiscard]] std::string connectionKey() const {
    return fmt::format("publish {:?} {} {}", options_.stream,
                       toText(wiring_.inputs.types.front()->form()), options_.metadata);
  }

  void swapWith(KeptPublisher& kept) {
    settings_.swap(kept.settings);
    subscribers_.swap(kept.subscribers);
    registration_.swap(kept.registration);
  }

  [[nodiscard]] PublisherInfo listingOf(const std::string& instance) const {
    const bool anywhere = settings_->address == "0.0.0.0" || settings_->address == "::";
    const RecordType& type = *wiring_.inputs.types.front();
    return {.instance = instance,
            .job = readJobName(wiring_.task.config()),
            .host = hostName(),
            .process = getpid(),
            .address = !settings_->advertise.empty() ? settings_->advertise
                       : anywhere                    ? hostName()
                                                     : settings_->address,
            .port = subscribers_->port(),
            .publicKey = settings_->publicKey,
            .type = type.name(),
            .form = toText(type.form()),
            .since = std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now()),
            .metadata = options_.metadata};
  }

  [[nodiscard]] Timestamp clockIfUntimed() const {
    return wiring_.inputs.timed ? Timestamp::min() : wiring_.clock.now();
  }

  void shutDown() {
    if (!wiring_.task.jobFailed() || stopsInOrder_) registration_->deregister();
    subscribers_->disconnectUnacked();
    unconfirmed_.add(subscribers_->takeUnconfirmed());
    registration_.reset();
    subscribers_.reset();
    reportLosses();
  }

  void reportLosses() {
    undelivered_.report(wiring_.task.name());
    unconfirmed_.report(wiring_.task.name());
  }

  bool serve() {
    subscribers_->setClosed(registration_->disabled());
    const bool taken = subscribers_->serve();
    const std::uint64_t lost = subscribers_->takeUnconfirmed();
    if (lost > 0 && unconfirmed_.records == 0)
      logWarning(
          fmt::format("{} has lost a subscriber, with records on their way", wiring_.task.name()));
    unconfirmed_.add(lost);
    return taken;
  }

  /// Gives the subscribers that were already waiting the time to discover this publisher.
  void awaitEarlySubscribers() {
    while (graceEnd_ && Steady::now() < *graceEnd_ && !registration_->disabled() &&
           !wiring_.task.jobFailed()) {
      serve();
      if (subscribers_->joined() >= registration_->earlySubscribers()) break;
      subscribers_->awaitRequest();
    }
    graceEnd_.reset();
  }

  void deliver(std::size_t records) {
    awaitEarlySubscribers();
    subscribers_->seal(records);
    const auto enough = [&] {
      return subscribers_->reached() >= options_.subscribers ||
             (options_.drops && subscribers_->size() >= options_.subscribers) ||
             (records == 0 && wiring_.task.jobStopping());
    };
    const bool drops = options_.drops && records > 0;
    if (!await([&] { return (subscribers_->offer() || drops) && enough(); })) giveUp();
    if (subscribers_->reached() == 0) undelivered_.add(records);
  }

  void awaitAcks() {
    if (!await([&] { return !subscribers_->hasUnacked(); })) giveUp();
  }

  /// Serves the subscribers until `done()` is true. Returns false if the job fails, or if the
  /// linger time applies and passes with no progress.
  template <class Done>
  bool await(Done done) {
    constexpr std::chrono::seconds warnAfter{2};
    Steady::time_point since = Steady::now();
    for (serve(); !done(); since = serve() ? Steady::now() : since) {
      const bool tooFew = subscribers_->size() < options_.subscribers;
      const bool lingerApplies =
          stopsInOrder_ || wiring_.task.jobStopping() || (options_.drops && !tooFew);
      const Duration waited = Steady::now() - since;
      if (wiring_.task.jobFailed() || (lingerApplies && waited >= options_.linger)) return false;
      if (tooFew && waited >= warnAfter && !std::exchange(warnedOfWaiting_, true)) {
        logWarning(fmt::format("{} is waiting for subscribers to '{}': it has {} of {}",
                               wiring_.task.name(), options_.stream, subscribers_->size(),
                               options_.subscribers));
      }
      subscribers_->awaitRequest();
    }
    return true;
  }

  void giveUp() {
    if (promisesDelivery(options_) || wiring_.task.jobFailed()) {
      stopsInOrder_ = !wiring_.task.jobFailed();  // a requested stop does not count as a loss
      throw Error{fmt::format(
          "the job has stopped with records of '{}' unsent, since {}", options_.stream,
          subscribers_->size() < options_.subscribers ? "it has too few subscribers"
                                                      : "a subscriber does not take them")};
    }
    subscribers_->disconnectUnacked();
    options_.subscribers = 0;
  }

  Wiring wiring_;
  PublishOptions options_;
  LostRecordCounter undelivered_;
  LostRecordCounter unconfirmed_;
  std::shared_ptr<const StreamSettings> settings_;
  // These are null once the stream has ended.
  std::unique_ptr<Subscribers> subscribers_;
  std::unique_ptr<PublisherRegistration> registration_;
  std::optional<Steady::time_point> graceEnd_;
  bool stopsInOrder_ = false;
  bool warnedOfWaiting_ = false;
};

}  // namespace
}  // namespace streams

Port addPublisher(const Port& input, const PublishOptions& options) {
  streams::settingsOfPublisher(input.config());
  const auto makeCounter = [&](const char* name, const char* description) {
    return streams::LostRecordCounter{
        Configurer{input}.counter(name, fmt::format("Published records that {}", description)),
        description};
  };
  const Port port = addOperator<streams::Publisher>(
      input, Node::Role::Sink, "PublishProducer",
      streams::PublisherArguments{options,
                                  makeCounter("stream_records_unheard_total", "no subscriber got"),
                                  makeCounter("stream_records_unconfirmed_total",
                                              "a subscriber was sent, and did not confirm")});
  Configurer configurer{port};
  streams::declareStream(configurer, options.stream, input.type(), true);
  configurer.single("it writes one socket").tickEvery(std::chrono::milliseconds{100});
  streams::Publisher::promisesDelivery(options)
      ? configurer.promises(Guarantee::AtLeastOnce, "a message cannot be taken back")
      : configurer.promises(Guarantee::None, "it publishes whether or not anyone listens");
  configurer.forwardsEventTime();
  return port;
}

}  // namespace osprey::detail
