// The launcher's client for Flink's REST API.
#pragma once

#include <nlohmann/json.hpp>
#include <optional>

#include "http_client.hpp"

namespace osprey::detail::flink {

using Json = nlohmann::json;

/// The cluster has responded with an error. `what` is its whole text, often a Java stack trace.
class RestError : public Error {
 public:
  using Error::Error;
};

/// A call throws `RestError` if Flink reports an error, and `Error` for any other failure. Calls
/// follow redirects. Later calls go directly to the last address, for as long as it responds.
/// The setting may list several JobManagers. A call goes to the next if one cannot be reached.
/// Only one thread may use an object, except for `interrupt`.
class Cluster {
 public:
  /// Throws `UsageError` if the URL is not valid.
  explicit Cluster(const FlinkSettings& settings);

  /// The configured URL that is in use, without the user and the password.
  [[nodiscard]] const std::string& url() const { return url_; }

  Json get(const std::string& path);
  Json post(const std::string& path, const std::string& body);
  /// Does not parse the response, which may be long. The cluster may get the request twice.
  std::string postIdempotent(const std::string& path, const std::string& body);
  Json upload(const std::string& path, const std::string& name, std::string_view jar);
  void remove(const std::string& path);
  void cancel(const std::string& jobPath);
  /// Makes the current call and all later ones throw. Any thread may call it.
  void interrupt() { client_.interrupt(); }

 private:
  std::string call(const std::string& path, const HttpRequest& request);
  /// Sets `target` to the address that gave the last response.
  HttpResponse sendFollowingRedirects(Url& target, HttpRequest request);
  /// Throws unless the response is a success.
  [[nodiscard]] std::string bodyOf(HttpResponse response) const;
  /// For error messages: the configured URL, and the server that it has redirected to, if any.
  [[nodiscard]] std::string describeServer() const;
  [[nodiscard]] Json parse(const std::string& body) const;

  /// Makes the next JobManager the one in use.
  void moveOn();

  /// The one in use is first.
  std::vector<Url> addresses_;
  Url configured_;
  std::string url_;
  /// A call's path is appended to this: `configured_`, or the address that it has redirected to.
  /// Empty until the cluster has responded, and again after it has failed to respond.
  std::optional<Url> base_;
  /// Where the latest request went.
  Url lastTarget_;
  /// For a request that can be repeated. With several JobManagers, it leaves time to try another.
  Duration patience_;
  HttpClient client_;
};

/// The innermost exception of a Java stack trace.
struct RootCause {
  /// The class of the bridge's own exception, such as `Failure$Loss`. Empty for any other class.
  std::string kind;
  std::string message;
};

RootCause rootCauseOf(std::string_view trace);

}  // namespace osprey::detail::flink
