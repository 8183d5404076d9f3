// One attempt at a request, as one of libcurl's easy handles.
#pragma once

#include <array>

#include "http/request_template.hpp"
#include "http/url.hpp"

namespace osprey::detail::http {

/// libcurl keeps pointers to its members, so it cannot be moved.
class Transfer {
 public:
  static constexpr std::size_t mostResponseBytes = std::size_t{4} << 20U;

  /// Sends the user's headers and password only if `target` has the origin of `home`, which is the
  /// URL that the user has given. `request` must outlive the transfer.
  Transfer(const Request& request, const Url& target, const Url& home, const HttpOptions& options);
  Transfer(const Transfer&) = delete;
  Transfer& operator=(const Transfer&) = delete;
  ~Transfer() = default;

  [[nodiscard]] CURL* handle() const { return easy_.get(); }

  // These are for a transfer that has ended.
  /// 0 if no response has come.
  [[nodiscard]] int status() const;
  [[nodiscard]] bool hasSentRequest() const;
  /// Empty if the response has no such header.
  [[nodiscard]] std::string header(const char* name) const;
  /// Zero if the response has no `Retry-After`.
  [[nodiscard]] Duration retryAfter() const;
  [[nodiscard]] std::string describeError(CURLcode code) const;

  std::string body;
  /// The body is longer than `mostResponseBytes`. That ends the transfer with `CURLE_WRITE_ERROR`.
  bool isTruncated = false;

 private:
  static std::size_t receive(char* bytes, std::size_t one, std::size_t size, void* self) noexcept;
  void addHeader(const std::string& line);
  void setHeaders(const Request& request, bool isHome);
  void setTrust(const HttpOptions& options) const;

  std::array<char, CURL_ERROR_SIZE> error_{};
  std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)> headers_{nullptr,
                                                                       curl_slist_free_all};
  std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> easy_{curl_easy_init(), curl_easy_cleanup};
};

}  // namespace osprey::detail::http
