#include <fmt/format.h>

#include <osprey/detail/core/checkpoint_pacer.hpp>
#include <osprey/detail/core/log.hpp>
#include <osprey/detail/kit/formats/json.hpp>
#include <osprey/dsl/windows.hpp>
#include <osprey/http/write_http.hpp>

#include "http/http_operator.hpp"
#include "idempotency_keys.hpp"

namespace osprey {
namespace detail::http {
namespace {

using namespace std::chrono_literals;

constexpr std::string_view sinkKind = "WriteHttpProducer";

/// What a checkpoint keeps of a request. The URL and the headers are left out, as they hold
/// secrets.
struct Post {
  std::string body{};
  std::string key{};
};
OSPREY_FIELDS(Post, body, key);

struct SinkArguments {
  HttpWriteOptions options;
  EncodeFunction encode;
  std::string_view failureHint;
};

/// Where a batch is cut depends on timing, so a replay could cut it elsewhere, and give it another
/// key. With checkpoints, a batch is therefore held until a checkpoint has it.
///
/// An at-most-once sink holds every request until a checkpoint covers its record, and that
/// checkpoint must not have the request. Only the one that suspends the job has those that were
/// never started, and the resumed job holds them in the same way.
class HttpSinkOperator final : public TypedCallQueue<Post> {
 public:
  HttpSinkOperator(const Wiring& connections, SinkArguments&& arguments)
      : TypedCallQueue{connections, asyncOptionsOf(arguments.options, false),
                       connections.inputs.heldForCheckpoint
                           ? "The requests behind it are lost, since it is at most once"
                           : arguments.failureHint},
        options_{std::move(arguments.options)},
        encode_{std::move(arguments.encode)} {}

  static void declare(const SinkArguments& /*arguments*/, const Inputs& /*inputs*/,
                      StateSpec& spec) {
    IdempotencyKeys::declare(spec);
    heldTable.declare(spec);
    openBatchTable.declare(spec);
  }

  void open() override { client_ = std::make_unique<Client>(wiring.task.name(), options_); }

  void close() override {
    TypedCallQueue::close();
    client_.reset();
  }

  void process(Batch& batch, std::size_t /*input*/) override {
    for (std::size_t row = 0; row < batch.size(); ++row) {
      std::string json;
      encode_(json, batch.record(row));
      add(std::move(json));
    }
    proceed();
  }

  [[nodiscard]] std::optional<Timestamp> deadline() const override {
    const Timestamp earliest = std::min({TypedCallQueue::deadline().value_or(Timestamp::max()),
                                         pacer_.deadline().value_or(Timestamp::max()), cutAt_});
    return earliest == Timestamp::max() ? std::nullopt : std::optional{earliest};
  }

  void wake(Timestamp now) override {
    if (cutAt_ <= now) cutBatch();
    if (pacer_.deadline().value_or(Timestamp::max()) <= now) pacer_.request();
    proceed();
  }

  void control(const Control& message) override {
    const bool isBarrier = message.kind == Control::Kind::Barrier;
    // At most once, the open batch is not saved, and so must not outlast its checkpoint.
    if (isBarrier && (isAtMostOnce_ || message.endsCalls)) cutBatch();
    if (isBarrier && message.endsCalls && !isAtMostOnce_) release(held_.size());
    TypedCallQueue::control(message);
    pacer_.control(message, wiring.clock.now());
    if (isBarrier) {
      isSuspended_ = message.last && !hasEnded_;
      if (isSuspended_) settle();
      covered_ = held_.size();
    } else if (message.kind == Control::Kind::Completion && !isSuspended_) {
      release(covered_);
      if (hasEnded_) TypedCallQueue::finish();
    }
  }

  void finish() override {
    hasEnded_ = true;
    cutBatch();
    if (!isAtMostOnce_) release(held_.size());
    TypedCallQueue::finish();
  }

  void save(TaskState& state) const override {
    keys_.save(state);
    if (isAtMostOnce_ && !isSuspended_) return;
    const auto hold = heldTable.saver(state);
    forEachToSave([&](const Call& call) { hold(as<Post>(call.record.get())); }, !isAtMostOnce_);
    std::ranges::for_each(held_, hold);
    std::ranges::for_each(openBatch_, openBatchTable.saver(state));
  }

  void restore(const TaskState& state) override {
    keys_.restore(state);
    heldTable.restore(state, [this](Post&& post) {
      // The job's new plan may need the fields of each record of what was a batch.
      if (!usesFields_ || !post.body.starts_with('[')) return held_.push_back(std::move(post));
      std::vector<Record> records;
      jsonDecoder(schemaOf<std::vector<Record>>(), readOptions_)->decode(post.body, &records);
      for (const Record& record : records)
        appendJson(restored_.emplace_back(), schemaOf<Record>(), &record);
    });
    openBatchTable.restore(state, [this](std::string&& json) { restored_.push_back(json); });
  }

  void opened() override {
    if (!wiring.task.checkpointed()) release(held_.size());  // it has started from a savepoint
    for (std::string& json : std::exchange(restored_, {})) add(std::move(json));
  }

 private:
  static constexpr std::size_t mostBatchBytes = std::size_t{1} << 20U;
  static constexpr PlainTable<Post> heldTable{"requests", Scope::AnyTask};
  static constexpr PlainTable<std::string> openBatchTable{"openBatch", Scope::AnyTask};

  void add(std::string json) {
    if (!options_.batch) return submit(std::move(json), wiring.inputs.heldForCheckpoint);
    if (openBytes_ + json.size() > mostBatchBytes) cutBatch();
    // `finish` cannot wait for a checkpoint. So stored input is cut by size alone, which a replay
    // does in the same places.
    const bool cutsByTime = !holdsBatches_ || !wiring.inputs.dataflow.bounded;
    if (openBatch_.empty() && cutsByTime) cutAt_ = plus(wiring.clock.now(), options_.batchDelay);
    openBytes_ += json.size() + 1;
    openBatch_.push_back(std::move(json));
    if (openBatch_.size() >= *options_.batch) cutBatch();
  }

  void cutBatch() {
    if (openBatch_.empty()) return;
    submit(fmt::format("[{}]", fmt::join(openBatch_, ",")), holdsBatches_);
    openBatch_.clear();
    openBytes_ = 0;
    cutAt_ = Timestamp::max();
  }

  /// A request also waits behind those that are held, as restored ones are until the first
  /// checkpoint.
  void submit(std::string body, bool waitsForCheckpoint) {
    Post post{.key = keys_.next(body)};
    post.body = std::move(body);
    if (!waitsForCheckpoint && held_.empty()) return enqueue(withRecord({}, std::move(post)));
    pacer_.hold(post.body.size());
    held_.push_back(std::move(post));
  }

  /// Lets the oldest requests that are held be sent.
  void release(std::size_t count) {
    for (covered_ = 0; count > 0; --count, held_.pop_front())
      enqueue(withRecord({}, std::move(held_.front())));
  }

  /// Before the job is suspended, lets requests end so that they need not be repeated. The others
  /// are in the checkpoint.
  void settle() {
    // A request that waits to be tried again is not worth waiting for.
    const auto awaitRequests = [this](Duration limit, const auto& isDone) {
      const Timestamp end = wiring.clock.now() + limit;
      while (!isDone() && !client_->onlyWaitsToRetry() && wiring.clock.now() < end)
        waitUntil(isDone, std::min(end, wiring.clock.now() + 20ms));
    };
    awaitRequests(500ms, [this] { return isEmpty(); });
    stopStarting();
    awaitRequests(2s, [this] { return !hasRunningCalls(); });
  }

  void start(const void* record, std::shared_ptr<CallHandle> handle) override {
    const Post& post = as<Post>(record);
    Record fields;
    if (usesFields_) decoder_->decode(post.body, &fields);
    Request request = template_.fill(fields);
    request.body = post.body;
    request.idempotencyKey = post.key;
    request.mayRepeat = !isAtMostOnce_;
    client_->send(std::move(request), [this, call = std::move(handle)](Response response) {
      if (response.isInDoubt) {
        logWarning(fmt::format("{}: {}. The request is not sent again, since it is at most once",
                               wiring.task.name(), response.failure));
      }
      if (response.failure.empty() || response.isInDoubt) return call->end(nullptr);
      call->end(nullptr, std::move(response.failure));
    });
  }

  void emitValue(Outlet& /*outlet*/, void* /*record*/, void* /*value*/) override {}

  void emitFailure(Outlet& outlet, void* record, std::string message) override {
    detail::emit<HttpFailure>(outlet,
                              HttpFailure{std::move(as<Post>(record).body), std::move(message)});
  }

  const HttpWriteOptions options_;
  EncodeFunction encode_;
  const RequestTemplate template_{options_};
  const bool usesFields_ = !template_.fields().empty();
  const ReadOptions readOptions_;
  const std::unique_ptr<Decoder> decoder_ = jsonDecoder(schemaOf<Record>(), readOptions_);
  const bool isAtMostOnce_ = wiring.task.guarantee() == Guarantee::AtMostOnce;
  const bool holdsBatches_ =
      isAtMostOnce_ ? wiring.inputs.heldForCheckpoint : wiring.task.checkpointed();

  bool hasEnded_ = false;
  bool isSuspended_ = false;
  IdempotencyKeys keys_;
  std::vector<std::string> restored_;  // the records of open batches, until `opened`
  std::vector<std::string> openBatch_;
  std::size_t openBytes_ = 0;
  Timestamp cutAt_ = Timestamp::max();
  std::deque<Post> held_;
  std::size_t covered_ = 0;  // how many of `held_` came before the last barrier
  CheckpointPacer pacer_{wiring.task};
  std::unique_ptr<Client> client_;
};

}  // namespace
}  // namespace detail::http

detail::Port detail::addHttpSink(const Port& input, const HttpWriteOptions& options,
                                 EncodeFunction encode, std::string_view failureHint) {
  const bool canEncode = encode != nullptr;
  const Port port = addOperator<http::HttpSinkOperator>(
      input, Node::Role::Sink, http::sinkKind,
      http::SinkArguments{options, std::move(encode), failureHint});
  Node& node = port.node();
  node.defaultParallelism = Node::DefaultParallelism::One;
  node.time.gives = TimeUse::Gives::None;
  node.promise = {Guarantee::AtLeastOnce,
                  "a request may be repeated, with the same Idempotency-Key"};
  if (!canEncode)
    node.addArgumentError("cannot write this type as JSON: name its fields with OSPREY_FIELDS");
  const std::vector<std::string> fields = http::describeHttpNode(node, options);
  if (options.batch == 0) node.addArgumentError("a batch must have at least one record");
  if (options.batch && !fields.empty()) {
    node.addArgumentError(fmt::format(
        "a batch has many records, so its URL and headers cannot use the field '{}'", fields[0]));
  }
  node.addArgumentError(durationError("the delay of a batch", options.batchDelay));
  return port;
}

StreamProducer<HttpFailure> httpFailures(const StreamConsumer& sink) {
  const detail::Port& port = detail::Access::port(sink);
  if (port.node().kind != detail::http::sinkKind)
    throw Error{"httpFailures needs the result of to(writeHttp(url))"};
  port.node().outputs = {&detail::recordType<HttpFailure>};
  return StreamProducer<HttpFailure>{port};
}

}  // namespace osprey
