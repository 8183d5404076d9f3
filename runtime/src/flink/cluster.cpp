#include "flink/cluster.hpp"

#include <fmt/format.h>
#include <httplib.h>

#include "no_write_signals.hpp"

namespace osprey::detail::flink {
namespace {

/// Removes and gives what comes before `separator`, or nothing if there is none.
std::string takeUpTo(std::string& text, std::string_view separator, std::size_t at) {
  if (at == std::string::npos) return {};
  std::string front = text.substr(0, at);
  text.erase(0, at + separator.size());
  return front;
}

std::string_view reasonFor(httplib::Error error) {
  using enum httplib::Error;
  if (error == Connection) return "nothing listens there, or the host is unknown";
  if (error == ConnectionTimeout) return "the host does not answer";
  if (error == SSLServerVerification) return "its certificate is not trusted; see SSL_CERT_FILE";
  return error == SSLConnection ? "it does not speak TLS"
                                : "the connection has broken or timed out";
}

}  // namespace

Cluster::Cluster(const FlinkSettings& settings) {
  std::string host = settings.url;
  std::string scheme = takeUpTo(host, "://", host.find("://"));
  std::string password = takeUpTo(host, "@", host.rfind('@'));
  const std::string user = takeUpTo(password, ":", password.find(':'));
  // The address of a page of the web interface will do.
  host.erase(std::min(host.find('#'), host.size()));
  host.erase(host.find_last_not_of('/') + 1);
  prefix_ = host.substr(std::min(host.find('/'), host.size()));
  host.resize(host.size() - prefix_.size());
  if (scheme.empty()) scheme = "http";
  url_ = fmt::format("{}://{}{}", scheme, host, prefix_);
  const std::size_t port = std::min(host.find(':', host.find(']') + 1), host.size());
  if ((scheme != "http" && scheme != "https") || port == 0 || host.size() - port > 6 ||
      host.find_first_not_of("0123456789", port + 1) != std::string::npos) {
    throw UsageError{fmt::format(
        "osprey.flink.url: expected an address such as http://localhost:8081, found '{}'", url_)};
  }
  client_ = std::make_unique<httplib::Client>(scheme + "://" + host);
  if (!user.empty()) client_->set_basic_auth(user, password);
  client_->set_keep_alive(true);
  client_->set_tcp_nodelay(true);
  client_->set_connection_timeout(std::min<Duration>(settings.timeout, std::chrono::seconds{10}));
  client_->set_read_timeout(settings.timeout);
  client_->set_write_timeout(settings.timeout);
}

Cluster::~Cluster() = default;

template <class Call>
std::string Cluster::call(Call call) {
  const NoWriteSignals guard;
  httplib::Result result = call();
  guard.discard();
  if (!result) {
    throw Error{
        fmt::format("cannot reach a Flink cluster at {}: {}", url_, reasonFor(result.error()))};
  }
  if (result->status / 100 == 2) return std::move(result->body);
  if (result->status == 401 || result->status == 403) {
    throw Error{url_ + " wants another user or password, as in https://user:password@host"};
  }
  const Json body = Json::parse(result->body, nullptr, false);
  if (body.contains("errors") && body["errors"].is_array() && !body["errors"].empty()) {
    throw Refusal{body["errors"].back().get<std::string>()};
  }
  throw Error{fmt::format("{} does not answer as a Flink cluster does: its status is {} {}", url_,
                          result->status, result->reason)};
}

Json Cluster::parse(const std::string& body) const {
  Json answer = Json::parse(body, nullptr, false);
  if (!answer.is_object()) throw Error{url_ + " does not answer as a Flink cluster does"};
  return answer;
}

Json Cluster::get(const std::string& path) {
  return parse(call([&] { return client_->Get(prefix_ + path); }));
}

Json Cluster::post(const std::string& path, const std::string& body) {
  return parse(postForText(path, body));
}

std::string Cluster::postForText(const std::string& path, const std::string& body) {
  return call([&] { return client_->Post(prefix_ + path, body, "application/json"); });
}

Json Cluster::upload(const std::string& path, const std::string& name, std::string file) {
  httplib::MultipartFormDataItems items;
  items.push_back({"jarfile", std::move(file), name, "application/x-java-archive"});
  return parse(call([&] { return client_->Post(prefix_ + path, items); }));
}

void Cluster::remove(const std::string& path) {
  call([&] { return client_->Delete(prefix_ + path); });
}

void Cluster::cancel(const std::string& job) {
  call([&] { return client_->Patch(prefix_ + job, "{}", "application/json"); });
}

void Cluster::interrupt() { client_->stop(); }

Cause causeIn(std::string_view trace) {
  constexpr std::string_view ours = "osprey.flink.";
  constexpr std::string_view causedBy = "\nCaused by: ";
  // Each exception is its class, its message, and then lines that start with a tab.
  // Ours is the innermost, whatever its message says.
  const std::size_t innermost =
      trace.starts_with(ours)
          ? std::string_view::npos
          : std::min(trace.find(std::string{causedBy} += ours), trace.rfind(causedBy));
  if (innermost != std::string_view::npos) trace.remove_prefix(innermost + causedBy.size());
  trace = trace.substr(0, std::min(trace.find("\n\tat "), trace.find("\n\t... ")));
  trace = trace.substr(0, trace.find_last_not_of('\n') + 1);
  const std::size_t colon = trace.find(": ");
  if (!trace.starts_with(ours) || colon == std::string_view::npos) return {"", std::string{trace}};
  return {std::string{trace.substr(ours.size(), colon - ours.size())},
          std::string{trace.substr(colon + 2)}};
}

}  // namespace osprey::detail::flink
