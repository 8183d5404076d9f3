// Posts records as JSON, one at a time or in batches.
#pragma once

#include <osprey/detail/kit/messages.hpp>
#include <osprey/dsl/stream.hpp>
#include <osprey/http/options.hpp>

namespace osprey {

/// A request of `writeHttp` that the server has refused, or that could not be sent.
struct HttpFailure {
  /// The JSON of the record, or of the batch.
  std::string body;
  std::string message;
};
OSPREY_FIELDS(HttpFailure, body, message);

namespace detail {

/// `encode` is empty if the record type cannot be written as JSON. `failureHint` ends the error for
/// a request that has failed, and must be a literal.
Port addHttpSink(const Port& input, const HttpWriteOptions& options, EncodeFunction encode,
                 std::string_view failureHint);

}  // namespace detail

/// A sink that posts records to an HTTP server. Make one with `writeHttp`, and pass it to
/// `StreamProducer::to`. Each option returns a changed copy.
class HttpSink : public detail::OptionsBuilder<HttpSink, detail::HttpWriteOptions> {
  using O = detail::HttpWriteOptions;

 public:
  using OptionsBuilder::OptionsBuilder;

  /// Adds a header to each request. `{name}` in its value stands for that field of the record.
  [[nodiscard]] HttpSink header(const std::string& name, std::string value) const {
    std::map<std::string, std::string> headers = options().headers;
    headers[name] = std::move(value);
    return with(&O::headers, std::move(headers));
  }

  /// Posts JSON arrays of up to this many records. A batch is also cut at 1 MB, and `delay` after
  /// its first record.
  [[nodiscard]] HttpSink batch(std::size_t records, Duration delay = O{}.batchDelay) const {
    return with(&O::batch, records).with(&O::batchDelay, delay);
  }

  // clang-format off
  /// Lets each task have up to 1,000 requests under way. The default is 1, which keeps their order.
  [[nodiscard]] HttpSink inFlight(std::size_t requests) const { return with(&O::inFlight, requests); }
  /// Limits one attempt at a request. The default is 30 s.
  [[nodiscard]] HttpSink timeout(Duration limit) const { return with(&O::timeout, limit); }
  /// Limits how long a request is tried again after a temporary failure. The default is 5 min.
  [[nodiscard]] HttpSink retryFor(Duration limit) const { return with(&O::retryFor, limit); }
  /// Trusts the certificates in this PEM file, in place of the system's.
  [[nodiscard]] HttpSink caFile(std::string path) const { return with(&O::caFile, std::move(path)); }
  // clang-format on

  /// Adds the sink for records of type `T`. `StreamProducer::to` calls this.
  template <class T>
  [[nodiscard]] detail::Port attach(const detail::Port& input) const {
    return detail::addHttpSink(input, options(), detail::encoderFor<T>(kit::Format::Json),
                               "To go on after a failure, read httpFailures() of the sink");
  }
};

/// Returns a sink that POSTs each record to `url` as JSON, at least once, with an `Idempotency-Key`
/// that is the same on a replay. `{name}` in the path or the query stands for that field of the
/// record. A wrong URL or option refuses the job.
[[nodiscard]] inline HttpSink writeHttp(std::string url) {
  detail::HttpWriteOptions options;
  options.url = std::move(url);
  return HttpSink{std::move(options)};
}

/// Returns the failed requests of `sink`, which is the result of `to(writeHttp(url))`. Once they
/// are read, they no longer fail the job. Throws `Error` for any other sink.
[[nodiscard]] StreamProducer<HttpFailure> httpFailures(const StreamConsumer& sink);

}  // namespace osprey
