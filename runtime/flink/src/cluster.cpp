#include "cluster.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <osprey/config/error.hpp>

namespace osprey::detail::flink {
namespace {

using HttpFailure = HttpResponse::Failure;

bool isRedirect(const HttpResponse& response) {
  constexpr std::array statuses{301, 302, 303, 307, 308};
  return response.failure == HttpFailure::None &&
         std::ranges::count(statuses, response.status) > 0 && !response.location.empty();
}

std::string_view reasonFor(HttpFailure failure) {
  using enum HttpResponse::Failure;
  if (failure == CannotConnect) return "nothing listens there, or the host is unknown";
  if (failure == ConnectTimeout) return "the host does not answer";
  if (failure == UntrustedCertificate) return "its certificate is not trusted; see SSL_CERT_FILE";
  return failure == NoTls ? "it does not speak TLS" : "the connection has broken or timed out";
}

/// A password may have a comma, so only one before a scheme separates two addresses.
std::vector<Url> addressesIn(std::string_view list) {
  std::vector<Url> addresses;
  do {
    const std::size_t end = std::min({list.find(",http"), list.find(", http"), list.size()});
    Url& address = addresses.emplace_back(Url::parse(std::string{list.substr(0, end)}));
    // The user may give the address of a page of the web interface, which has "/#/" in it.
    address.path.erase(address.path.find_last_not_of('/') + 1);
    if (!address.isValid()) {
      throw UsageError{fmt::format(
          "osprey.flink.url: expected an address such as http://localhost:8081, found '{}'",
          address.text())};
    }
    list.remove_prefix(std::min(list.find("http", end), list.size()));
  } while (!list.empty());
  return addresses;
}

}  // namespace

Cluster::Cluster(const FlinkSettings& settings)
    : addresses_{addressesIn(settings.url)},
      configured_{addresses_.front()},
      url_{configured_.text()},
      patience_{addresses_.size() > 1 ? settings.timeout / 4 : settings.timeout},
      client_{settings.timeout} {}

void Cluster::moveOn() {
  std::ranges::rotate(addresses_, addresses_.begin() + 1);
  configured_ = addresses_.front();
  url_ = configured_.text();
}

std::string Cluster::call(const std::string& path, const HttpRequest& request) {
  // A server that redirects may close the connection before it has read a request's body. So a
  // request with no body finds the final address first.
  const std::string probe = "/config";
  for (std::size_t untried = addresses_.size();;) {
    if (!base_ && path != probe) call(probe, {});
    Url target = std::exchange(base_, std::nullopt).value_or(configured_);
    const bool wasRedirected = target.text() != url_;
    target.path += path;
    HttpResponse response = sendFollowingRedirects(target, request);
    // The request has not been sent, and the configured URL may now redirect to a new leader.
    const bool unsent = response.failure == HttpFailure::CannotConnect ||
                        response.failure == HttpFailure::ConnectTimeout;
    if (unsent && wasRedirected) continue;
    if (response.failure != HttpFailure::None && --untried > 0 && (unsent || request.idempotent)) {
      moveOn();
      continue;
    }

    if (response.failure == HttpFailure::None && response.status <= 500) {
      base_ = configured_;
      if (target.path.ends_with(path)) {
        base_ = target;
        base_->path.resize(target.path.size() - path.size());
      }
    }
    lastTarget_ = std::move(target);
    return bodyOf(std::move(response));
  }
}

HttpResponse Cluster::sendFollowingRedirects(Url& target, HttpRequest request) {
  constexpr int maxRedirects = 10;
  for (int redirects = 0; redirects <= maxRedirects; ++redirects) {
    const bool trusted = configured_.sharesCredentialsWith(target);
    target.user = trusted ? configured_.user : "";
    target.password = trusted ? configured_.password : "";
    HttpResponse response =
        client_.send(target, request, request.idempotent ? std::optional{patience_} : std::nullopt);
    if (!isRedirect(response)) return response;

    Url next = target.resolve(response.location);
    if (!next.isValid()) {
      throw Error{fmt::format("{} redirects to '{}', which is no HTTP address", url_, next.text())};
    }
    // An upload holds the job's configuration, which may contain passwords.
    if (configured_.scheme == "https" && next.scheme != "https") {
      throw Error{fmt::format(
          "{} redirects to {}, which has no TLS. To use that, give it as osprey.flink.url", url_,
          next.origin())};
    }
    if (response.status == 303) request = {};  // the server has done the work, so GET the result
    target = std::move(next);
  }
  throw Error{fmt::format("{} redirects more than {} times", url_, maxRedirects)};
}

std::string Cluster::bodyOf(HttpResponse response) const {
  if (response.failure != HttpFailure::None) {
    throw Error{fmt::format("cannot reach a Flink cluster at {}: {}", describeServer(),
                            reasonFor(response.failure))};
  }
  if (response.status / 100 == 2) return std::move(response.body);
  if (response.status == 401 || response.status == 403) {
    if (configured_.sharesCredentialsWith(lastTarget_))
      throw Error{url_ + " wants another user or password, as in https://user:password@host"};
    throw Error{fmt::format(
        "{} redirects to {}, which wants a user and password, and those in osprey.flink.url are "
        "not sent to another server. If you trust it, give its address there",
        url_, lastTarget_.origin())};
  }
  const Json body = Json::parse(response.body, nullptr, false);
  if (body.contains("errors") && body["errors"].is_array() && !body["errors"].empty()) {
    throw RestError{body["errors"].back().get<std::string>()};
  }
  throw Error{fmt::format("{} does not answer as a Flink cluster does: its status is {} {}",
                          describeServer(), response.status, response.reason)};
}

std::string Cluster::describeServer() const {
  if (lastTarget_.origin() == configured_.origin()) return url_;
  return fmt::format("{} (redirected to {})", url_, lastTarget_.origin());
}

Json Cluster::parse(const std::string& body) const {
  Json answer = Json::parse(body, nullptr, false);
  if (answer.is_object()) return answer;
  throw Error{describeServer() + " does not answer as a Flink cluster does"};
}

Json Cluster::get(const std::string& path) { return parse(call(path, {})); }

Json Cluster::post(const std::string& path, const std::string& body) {
  return parse(call(path, {.method = "POST", .body = body, .idempotent = false}));
}

std::string Cluster::postIdempotent(const std::string& path, const std::string& body) {
  return call(path, {.method = "POST", .body = body});
}

Json Cluster::upload(const std::string& path, const std::string& name, std::string_view jar) {
  return parse(call(path, {.method = "POST", .body = jar, .jarName = name, .idempotent = false}));
}

void Cluster::remove(const std::string& path) { call(path, {.method = "DELETE"}); }

void Cluster::cancel(const std::string& jobPath) {
  call(jobPath, {.method = "PATCH", .body = "{}"});
}

RootCause rootCauseOf(std::string_view trace) {
  constexpr std::string_view ours = "osprey.flink.";
  constexpr std::string_view causedBy = "\nCaused by: ";
  // Each exception is its class, its message, and then lines that start with a tab.
  // An exception of the bridge is always the innermost, even if its message has "Caused by".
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
