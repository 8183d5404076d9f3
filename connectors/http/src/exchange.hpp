// One request through all its redirects and retries. It decides what follows each attempt.
#pragma once

#include <random>

#include "http/client.hpp"
#include "transfer.hpp"

namespace osprey::detail::http {

using Steady = std::chrono::steady_clock;

/// What follows an attempt.
struct Outcome {
  /// If it is set, the request is to be sent again at that time. Otherwise `response` is final.
  std::optional<Steady::time_point> againAt{};
  /// The server has named that time in `Retry-After`, so other requests should wait for it too.
  bool isAskedFor = false;
  Response response{};
};

class Exchange {
 public:
  /// `options` must outlive it. Throws `Error` for a wrong URL.
  Exchange(Request request, Client::Callback callback, const HttpOptions& options);

  /// Sets up the next attempt. The handle is valid until `end` is called.
  CURL* begin();
  Outcome end(CURLcode code, std::minstd_rand& random);

  Client::Callback done;

 private:
  Outcome afterError(const Transfer& transfer, CURLcode code, std::minstd_rand& random);
  Outcome afterResponse(Transfer& transfer, std::minstd_rand& random);
  Outcome redirect(int status, const std::string& location);
  Outcome retry(Response failed, Duration retryAfter, std::minstd_rand& random);
  /// The start of a response's body for a message, without the secrets that it may echo.
  [[nodiscard]] std::string excerptOf(std::string body) const;

  const HttpOptions* options_;
  Request request_;
  Url home_;
  Url target_;
  std::unique_ptr<Transfer> transfer_;
  int redirects_ = 0;
  std::optional<Steady::time_point> firstFailure_;
  Duration backOff_ = std::chrono::milliseconds{100};
};

}  // namespace osprey::detail::http
