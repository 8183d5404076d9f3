// The operator of `publish`. It is no sink of the public kind, since it passes watermarks on.
#include <unistd.h>

#include <osprey/connectors/named_streams.hpp>
#include <osprey/runtime/log.hpp>
#include <osprey/runtime/lookout.hpp>
#include <osprey/runtime/rendezvous.hpp>

#include "streams/audience.hpp"

namespace osprey::detail {
namespace streams {
namespace {

using Steady = std::chrono::steady_clock;

/// Keeps a publisher listed, and knows whether it is disabled.
class Presence {
 public:
  Presence(std::string stream, Listing own, const StreamSettings& settings)
      : stream_{std::move(stream)},
        own_{std::move(own)},
        limit_{settings.flapping},
        lookout_{settings.discovery, [this](Registry& registry) { look(registry); }} {}

  [[nodiscard]] bool disabled() const { return disabled_; }

  void leave() {
    try {
      Directory{lookout_.dismiss(), stream_}.leave(own_);
    } catch (const Error& error) {
      warn(fmt::format("the publisher of '{}' will count as lost: {}", stream_, error.what()));
    }
  }

 private:
  void look(Registry& registry) {
    const std::optional<std::string> reason = Directory{registry, stream_}.enter(own_, limit_);
    if (disabled_.exchange(reason.has_value()) || !reason) return;
    warn(
        fmt::format("{} is disabled as a publisher of '{}', since {}. `osprey streams enable` "
                    "undoes that",
                    own_.name(), stream_, *reason));
  }

  std::string stream_;
  Listing own_;
  FlapLimit limit_;
  std::atomic<bool> disabled_ = false;
  Lookout lookout_;
};

StreamSettings settingsOfPublisher(const Config& config) {
  StreamSettings settings = StreamSettings::of(config);
  if (!isLoopback(settings.address) && settings.secretKey.empty()) {
    throw UsageError{fmt::format(
        "osprey.streams.address is {}, beyond loopback, so osprey.streams.secretKey must be set. "
        "`osprey keys` makes one",
        settings.address)};
  }
  // It must see its own listing go, whatever the job's subscribers do.
  settings.discovery.mode = DiscoveryMode::Watch;
  return settings;
}

class Publisher final : public Operator {
 public:
  Publisher(const Wiring& wiring, std::pair<PublishOptions, Counter>&& seed)
      : wiring_{wiring},
        options_{std::move(seed.first)},
        unheardInAll_{std::move(seed.second)},
        settings_{settingsOfPublisher(wiring.task.config())} {}

  void open() override {
    const std::string instance = randomName();
    audience_ = std::make_unique<Audience>(settings_, instance);
    presence_ = std::make_unique<Presence>(options_.stream, listingOf(instance), settings_);
  }

  void close() override {
    if (presence_ && !wiring_.task.jobFailed()) presence_->leave();
    presence_.reset();
    audience_.reset();
    if (const std::uint64_t unheard = std::exchange(unheard_, 0); unheard > 0) {
      warn(fmt::format("{} published {} record{} that no subscriber got", wiring_.task.name(),
                       unheard, unheard == 1 ? "" : "s"));
    }
  }

  void process(Batch& batch, std::size_t /*input*/) override {
    if (!presence_) open();  // a resumed job has given more to a stream that had ended
    Timestamp watermark = clockIfUntimed();
    const auto advance = [&](Timestamp moved) {
      if (moved != Timestamp::max()) watermark = moved;
    };
    if (batch.size() == 0) {  // NOLINT(*-container-size-empty): it has marks
      forEachStretch(batch, advance, [](std::size_t, std::size_t) {});
      audience_->advance(watermark);
      serve();
      return;
    }
    Writer writer{audience_->compose(Header::Kind::Flow)};
    const std::span<const Timestamp> times = batch.times();
    const auto writeStretch = [&](std::size_t row, std::size_t end) {
      writer.write(watermark);
      writer.writeSize(end - row);
      for (; row < end; ++row) {
        writer.write(times.empty() ? watermark : times[row]);
        batch.encodeRecord(row, writer);
      }
    };
    forEachStretch(batch, advance, writeStretch);
    writeStretch(0, 0);
    deliver(batch.size());
    audience_->conclude(batch.size(), watermark);
  }

  void tick() override {
    if (!audience_) return;
    audience_->advance(clockIfUntimed());
    serve();
  }

  void control(const Control& message) override {
    using enum Control::Kind;
    if (!audience_) return;
    if (message.kind == Idle || message.kind == Active) {
      audience_->setIdle(message.kind == Idle);
      serve();
    }
    // A checkpoint covers only what the subscribers have taken.
    if (message.kind == Barrier && promisesDelivery(options_)) awaitReceipts();
  }

  void finish() override {
    audience_->compose(Header::Kind::End);
    deliver(0);
    awaitReceipts();
    close();
  }

  static bool promisesDelivery(const PublishOptions& options) {
    return options.subscribers > 0 && !options.drops;
  }

 private:
  [[nodiscard]] Listing listingOf(const std::string& instance) const {
    const bool anywhere = settings_.address == "0.0.0.0" || settings_.address == "::";
    const RecordType& type = *wiring_.inputs.types.front();
    return {.instance = instance,
            .job = readJobName(wiring_.task.config()),
            .host = hostName(),
            .process = getpid(),
            .address = !settings_.advertise.empty() ? settings_.advertise
                       : anywhere                   ? hostName()
                                                    : settings_.address,
            .port = audience_->port(),
            .publicKey = settings_.publicKey,
            .type = type.name(),
            .form = toText(type.form()),
            .since = std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now()),
            .metadata = options_.metadata};
  }

  [[nodiscard]] Timestamp clockIfUntimed() const {
    return wiring_.inputs.timed ? Timestamp::min() : wiring_.clock.now();
  }

  bool serve() {
    audience_->setClosed(presence_->disabled());
    return audience_->serve();
  }

  void deliver(std::size_t records) {
    audience_->seal();
    const auto enough = [&] {
      return audience_->reached() >= options_.subscribers ||
             (options_.drops && audience_->size() >= options_.subscribers) ||
             (records == 0 && wiring_.task.jobStopping());
    };
    const bool drops = options_.drops && records > 0;
    if (!await([&] { return (audience_->offer() || drops) && enough(); })) giveUp();
    if (audience_->reached() > 0) return;
    unheard_ += records;
    unheardInAll_.add(records);
  }

  void awaitReceipts() {
    if (!await([&] { return !audience_->owesReceipts(); })) giveUp();
  }

  /// False if it has waited as long as it may, with nothing taken.
  template <class Done>
  bool await(Done done) {
    constexpr std::chrono::seconds aWhile{2};
    Steady::time_point since = Steady::now();
    for (serve(); !done(); since = serve() ? Steady::now() : since) {
      const bool tooFew = audience_->size() < options_.subscribers;
      const bool hurried = wiring_.task.jobStopping() || (options_.drops && !tooFew);
      const Duration waited = Steady::now() - since;
      if (wiring_.task.jobFailed() || (hurried && waited >= options_.linger)) return false;
      if (tooFew && waited >= aWhile && !std::exchange(remarked_, true)) {
        warn(fmt::format("{} is waiting for subscribers to '{}': it has {} of {}",
                         wiring_.task.name(), options_.stream, audience_->size(),
                         options_.subscribers));
      }
      audience_->awaitNews();
    }
    return true;
  }

  void giveUp() {
    if (promisesDelivery(options_) || wiring_.task.jobFailed()) {
      throw Error{fmt::format(
          "the job has stopped with records of '{}' unsent, since {}", options_.stream,
          audience_->size() < options_.subscribers ? "it has too few subscribers"
                                                   : "a subscriber does not take them")};
    }
    if (audience_->owesReceipts())
      warn(fmt::format("{} leaves behind a subscriber that takes nothing", wiring_.task.name()));
    audience_->dismissDebtors();
    options_.subscribers = 0;
  }

  Wiring wiring_;
  PublishOptions options_;
  Counter unheardInAll_;
  StreamSettings settings_;
  // These are null once the stream has ended.
  std::unique_ptr<Audience> audience_;
  std::unique_ptr<Presence> presence_;
  std::uint64_t unheard_ = 0;
  bool remarked_ = false;
};

}  // namespace
}  // namespace streams

Port addPublisher(const Port& input, const PublishOptions& options) {
  streams::settingsOfPublisher(input.config());
  const Counter unheard = Configurer{input}.counter(
      "stream_records_unheard_total", "Records that were published, and that no subscriber got");
  const Port port = addOperator<streams::Publisher>(input, Node::Role::Sink, "PublishProducer",
                                                    std::pair{options, unheard});
  streams::declareStream(port, options.stream, input.type(), true);
  Configurer configurer{port};
  configurer.single("it writes one socket").tickEvery(std::chrono::milliseconds{100});
  streams::Publisher::promisesDelivery(options)
      ? configurer.promises(Guarantee::AtLeastOnce, "a message cannot be taken back")
      : configurer.promises(Guarantee::None, "it publishes whether or not anyone listens");
  port.node().time = {.needs = TimeUse::Needs::TimesIfAny, .needsEveryWatermark = true};
  return port;
}

}  // namespace osprey::detail
