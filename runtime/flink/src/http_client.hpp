// Blocking HTTP requests through libcurl, with a time-out and a way to interrupt them.
#pragma once

#include <curl/curl.h>

#include <atomic>
#include <memory>
#include <optional>
#include <osprey/detail/core/settings.hpp>

#include "url.hpp"

namespace osprey::detail::flink {

struct HttpRequest {
  const char* method = "GET";
  /// JSON, or the content of the jar if there is a `jarName`.
  std::string_view body{};
  /// If it is not empty, the body is sent as a form with one file of this name.
  std::string jarName{};
  /// Whether it does no harm if the server gets the request twice.
  bool idempotent = true;
};

struct HttpResponse {
  enum class Failure : std::uint8_t {
    None,
    CannotConnect,
    ConnectTimeout,
    UntrustedCertificate,
    NoTls,
    Broken,  ///< The connection broke or was silent for too long, or the call was interrupted.
  };

  /// The other members have a meaning only if this is `None`.
  Failure failure = Failure::None;
  long status = 0;  // NOLINT(google-runtime-int): it is libcurl's type
  /// The reason phrase, such as "Not Found".
  std::string reason{};
  std::string location{};
  std::string body{};
};

/// Keeps its connection open between requests. It follows no redirect, uses no proxy and raises no
/// signal. Only one thread may use it, except for `interrupt`.
class HttpClient {
 public:
  /// A request fails if no byte is sent or received for `timeout`.
  explicit HttpClient(Duration timeout);
  HttpClient(const HttpClient&) = delete;
  HttpClient& operator=(const HttpClient&) = delete;
  ~HttpClient();

  /// Uses basic authentication if `url` has a user.
  HttpResponse send(const Url& url, const HttpRequest& request,
                    std::optional<Duration> timeout = {});
  /// Makes the current request and all later ones fail. Any thread may call it.
  void interrupt();

 private:
  void setConnectionOptions(const Url& url);
  /// Runs the request that `easy_` has been set up for.
  HttpResponse::Failure transfer(Duration timeout);

  Duration timeout_;
  std::atomic<bool> interrupted_ = false;
  std::unique_ptr<CURLM, decltype(&curl_multi_cleanup)> multi_{nullptr, curl_multi_cleanup};
  std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> easy_{nullptr, curl_easy_cleanup};
};

}  // namespace osprey::detail::flink
