// The plugins that post records to an HTTP server, and look them up on one.
#include <nlohmann/json.hpp>
#include <osprey/detail/kit/formats/json.hpp>
#include <osprey/detail/values/text.hpp>
#include <osprey/http.hpp>

#include "answer_cache.hpp"
#include "decoding.hpp"
#include "fields.hpp"
#include "http/http_operator.hpp"

namespace osprey::detail::builtin {
namespace {

constexpr std::string_view httpFailureHint = "To go on after a failure, read the output failures";

template <class P>
void describeHttp(Description<P>& plugin) {
  plugin.property(&P::url, "{name} in its path or query stands for a field").required();
  plugin.property(&P::headers, "From a name to a value, in which {name} stands for a field");
  plugin.property(&P::inFlight, "How many requests a task may have under way").between(1, 1000);
  plugin.property(&P::timeout, "The limit for one attempt").atLeast(1ms);
  plugin.property(&P::retryFor, "How long a request is tried again").atLeast(0s);
  plugin.property(&P::caFile, "The certificates to trust, in place of the system's");
}

struct WriteHttp : HttpWriteOptions {
  static void describe(Description<WriteHttp>& plugin) {
    plugin.help("Posts records as JSON");
    describeHttp(plugin);
    plugin.property(&WriteHttp::batch, "Post arrays of up to this many records").atLeast(1);
    plugin.property(&WriteHttp::batchDelay, "How long a batch waits for more").atLeast(1ms);
    plugin.output<Record>("failures", "The body of each request that has failed, with a message");
  }

  StreamConsumer build(PluginContext& env, const Records& records) const {
    const StreamConsumer sink{addHttpSink(Access::port(records), *this,
                                          encoderFor<Record>(Format::Json), httpFailureHint)};
    env.offer("failures", [sink] {
      return httpFailures(sink).map([](const HttpFailure& failure) {
        return Record{}.set("body", failure.body).set("message", failure.message);
      });
    });
    return sink;
  }
};
OSPREY_FIELDS(WriteHttp, url, headers, batch, batchDelay, inFlight, timeout, retryFor, caFile);

struct HttpLookUp : HttpOptions {
  HttpLookUp() : HttpOptions{.inFlight = 16} {}

  std::optional<std::string> as{};
  std::string missing = "keep";
  Duration refreshEvery = 1min;
  std::size_t cacheSize = 10'000;
  bool ordered = true;

  static void describe(Description<HttpLookUp>& plugin) {
    plugin.help("Adds to each record what an HTTP server answers for it");
    describeHttp(plugin);
    plugin.property(&HttpLookUp::as, "The field for the answer. By default its members are added");
    plugin.property(&HttpLookUp::missing, "For a record that gets 404 or 410")
        .oneOf({"keep", "drop"});
    plugin.property(&HttpLookUp::refreshEvery, "How old an answer may be").atLeast(0s);
    plugin.property(&HttpLookUp::cacheSize, "How many answers a task keeps");
    plugin.property(&HttpLookUp::ordered, "Keep the order of the records");
    plugin.output<Record>("failures",
                          "The records whose request has failed, with the field failure");
  }

  Records build(PluginContext& env, const Records& records) const;
};
OSPREY_FIELDS(HttpLookUp, url, headers, as, missing, refreshEvery, cacheSize, ordered, inFlight,
              timeout, retryFor, caFile);

class HttpLookUpOperator final : public TypedCallQueue<Record> {
 public:
  HttpLookUpOperator(const Wiring& connections, HttpLookUp&& properties)
      : TypedCallQueue{connections, http::asyncOptionsOf(properties, properties.ordered),
                       httpFailureHint},
        properties_{std::move(properties)} {}

  void open() override {
    client_ = std::make_unique<http::Client>(wiring.task.name(), properties_);
  }

  void close() override {
    TypedCallQueue::close();
    client_.reset();
  }

  void process(Batch& batch, std::size_t /*input*/) override { enqueueAll(batch); }

 private:
  using Answer = AnswerCache::Answer;

  void start(const void* record, std::shared_ptr<CallHandle> handle) override try {
    http::Request request = template_.fill(as<Record>(record));
    std::string key = fmt::format("{}\n{}", request.url, fmt::join(request.headers, "\n"));
    if (!cache_.lookUp(key, handle)) return;
    try {
      client_->send(std::move(request),
                    [this, key](const http::Response& response) { receive(key, response); });
    } catch (const Error& error) {
      cache_.fail(key, error.what());
    }
  } catch (const http::UnusableField&) {
    handle->end(std::make_shared<Answer>());  // no server can have anything under such a key
  }

  /// Runs on the client's thread.
  void receive(const std::string& key, const http::Response& response) try {
    if (response.status == 404 || response.status == 410 || response.status == 204)
      return cache_.answer(key, std::nullopt);
    if (!response.failure.empty()) return cache_.fail(key, response.failure);
    cache_.answer(key, fieldsOf(response.body));
  } catch (const std::exception& error) {
    cache_.fail(key, error.what());
  }

  Answer fieldsOf(std::string_view json) {
    constexpr std::string_view byteOrderMark = "\xEF\xBB\xBF";
    if (json.starts_with(byteOrderMark)) json.remove_prefix(byteOrderMark.size());
    const std::size_t start = json.find_first_not_of(" \t\r\n");
    if (start == std::string_view::npos) return std::nullopt;
    if (!nlohmann::json::accept(json))
      throw Error{"the answer is not JSON: " + quoteForMessage(json)};
    if (!properties_.as && json[start] != '{')
      throw Error{"the answer is not a JSON object. To put it in one field, name that with as"};
    Record found;
    // As a member, any JSON value becomes a field.
    decoder_->decode(properties_.as ? fmt::format(R"({{"answer":{}}})", json) : std::string{json},
                     &found);
    return found;
  }

  void emitValue(Outlet& outlet, void* record, void* value) override {
    auto& own = as<Record>(record);
    const auto& answer = as<Answer>(value);
    if (!answer && properties_.missing == "drop") return;
    if (properties_.as) {
      const Value field = answer ? valuesOf(*answer).front() : Value{};
      setFields(own, {&*properties_.as, 1}, {&field, 1}, builder_);
    } else if (answer) {
      setFields(own, namesOf(*answer), valuesOf(*answer), builder_);
    }
    detail::emit<Record>(outlet, std::move(own));
  }

  void emitFailure(Outlet& outlet, void* record, std::string message) override {
    detail::emit<Record>(outlet, std::move(as<Record>(record).set("failure", message)));
  }

  const HttpLookUp properties_;
  const http::RequestTemplate template_{properties_};
  AnswerCache cache_{properties_.cacheSize, properties_.refreshEvery};
  RecordBuilder builder_;
  const ReadOptions readOptions_;
  const std::unique_ptr<Decoder> decoder_ = jsonDecoder(schemaOf<Record>(), readOptions_);
  std::unique_ptr<http::Client> client_;  // last, since its thread uses the other members
};

Records HttpLookUp::build(PluginContext& env, const Records& records) const {
  const Port port = addOperator<HttpLookUpOperator, Record, Record>(
      Access::port(records), Node::Role::Step, "HttpLookUpProducer", *this);
  http::describeHttpNode(port.node(), *this);
  env.offer("failures", [port] { return Records{port.output(1)}; });
  return Records{port};
}

}  // namespace

void addHttp(Plugins& plugins) {
  plugins.addTransform<HttpLookUp>("httpLookUp").addSink<WriteHttp>("writeHttp");
}

}  // namespace osprey::detail::builtin
