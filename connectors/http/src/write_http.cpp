#include <fmt/format.h>

#include <osprey/detail/core/checkpoint_pacer.hpp>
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
  std::string body;
  std::string key;
};
OSPREY_FIELDS(Post, body, key);

struct SinkArguments {
  HttpWriteOptions options;
  EncodeFunction encode;
  std::string_view failureHint;
};

/// Where a batch is cut depends on timing, so a replay could cut it elsewhere, and give it another
/// key. With checkpoints, a batch is therefore held until a checkpoint has it.
class HttpSinkOperator final : public TypedCallQueue<Post> {
 public:
  HttpSinkOperator(const Wiring& connections, SinkArguments&& arguments)
      : TypedCallQueue{connections, asyncOptionsOf(arguments.options, false),
                       arguments.failureHint},
        options_{std::move(arguments.options)},
        encode_{std::move(arguments.encode)} {}

  static void declare(const SinkArguments& arguments, const Inputs& inputs, StateSpec& spec) {
    TypedCallQueue::declare(arguments, inputs, spec);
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
    TypedCallQueue::control(message);
    pacer_.control(message, wiring.clock.now());
    if (message.kind == Control::Kind::Completion && !message.last) release(covered_);
    if (message.kind != Control::Kind::Barrier) return;
    if (message.last) isAtMostOnce_ ? finish() : settle();
    covered_ = held_.size();
  }

  void finish() override {
    cutBatch();
    release(held_.size());
    TypedCallQueue::finish();
  }

  void save(TaskState& state) const override {
    keys_.save(state);
    if (isAtMostOnce_) return;
    TypedCallQueue::save(state);
    std::ranges::for_each(held_, heldTable.saver(state));
    std::ranges::for_each(openBatch_, openBatchTable.saver(state));
  }

  void restore(const TaskState& state) override {
    keys_.restore(state);
    TypedCallQueue::restore(state);
    heldTable.restore(state,
                      [this](Post&& post) { enqueueRestored(withRecord({}, std::move(post))); });
    openBatchTable.restore(state, [this](std::string&& json) { restored_.push_back(json); });
  }

  void opened() override {
    TypedCallQueue::opened();
    for (std::string& json : std::exchange(restored_, {})) add(std::move(json));
  }

 private:
  static constexpr std::size_t mostBatchBytes = std::size_t{1} << 20U;
  static constexpr PlainTable<Post> heldTable{"heldBatches", Scope::AnyTask};
  static constexpr PlainTable<std::string> openBatchTable{"openBatch", Scope::AnyTask};

  void add(std::string json) {
    if (!options_.batch) return enqueue(withRecord({}, postOf(std::move(json))));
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
    held_.push_back(postOf(fmt::format("[{}]", fmt::join(openBatch_, ","))));
    holdsBatches_ ? pacer_.hold(openBytes_) : release(1);
    openBatch_.clear();
    openBytes_ = 0;
    cutAt_ = Timestamp::max();
  }

  /// Lets the oldest batches that are held be sent.
  void release(std::size_t count) {
    for (covered_ = 0; count > 0; --count, held_.pop_front())
      enqueue(withRecord({}, std::move(held_.front())));
  }

  /// Before the job is suspended, lets requests end so that they need not be repeated. The others
  /// are in the checkpoint.
  void settle() {
    waitUntil([this] { return isEmpty(); }, wiring.clock.now() + 500ms);
    stopStarting();
    waitUntil([this] { return !hasRunningCalls(); }, wiring.clock.now() + 2s);
  }

  Post postOf(std::string body) {
    std::string key = keys_.next(body);
    return {std::move(body), std::move(key)};
  }

  void start(const void* record, std::shared_ptr<CallHandle> handle) override {
    const Post& post = as<Post>(record);
    Record fields;
    if (usesFields_) decoder_->decode(post.body, &fields);
    Request request = template_.fill(fields);
    request.body = post.body;
    request.idempotencyKey = post.key;
    request.mayRepeat = !isAtMostOnce_;
    client_->send(std::move(request), [call = std::move(handle)](Response response) {
      if (response.failure.empty()) return call->end(nullptr);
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
  const bool holdsBatches_ = wiring.task.checkpointed() && !isAtMostOnce_;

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

detail::Port detail::addHttpSink(const Port& input, HttpWriteOptions options, EncodeFunction encode,
                                 std::string_view failureHint) {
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
