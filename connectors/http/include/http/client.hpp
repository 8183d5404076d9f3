// Sends requests on a thread of its own, with redirects and retries.
#pragma once

#include <functional>

#include "http/request_template.hpp"

namespace osprey::detail::http {

struct Response {
  /// 0 if none has come.
  int status = 0;
  /// Only for a 2xx status.
  std::string body{};
  /// Empty only for a 2xx status. It shows no secret.
  std::string failure{};
  /// The server may have acted on a request that must not be repeated.
  bool isInDoubt = false;
  /// The failure may pass, but the time for retries is over.
  bool isTemporary = false;
};

class Client {
 public:
  /// Is called once, on the client's thread, and must not throw.
  using Callback = std::function<void(Response)>;

  /// `owner` is the operator's name, for the log. Throws `Error` if libcurl cannot start.
  Client(std::string owner, HttpOptions options);
  Client(const Client&) = delete;
  Client& operator=(const Client&) = delete;
  /// Abandons the requests that are under way, and does not call their callbacks.
  ~Client();

  /// Returns at once. The caller limits how many requests are under way.
  void send(Request request, Callback done);
  /// Whether it has requests, and all of them wait to be tried again.
  [[nodiscard]] bool onlyWaitsToRetry() const;

 private:
  class Loop;
  std::unique_ptr<Loop> loop_;
};

}  // namespace osprey::detail::http
