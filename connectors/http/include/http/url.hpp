// An http or https URL, parsed by libcurl.
#pragma once

#include <curl/curl.h>

#include <memory>
#include <string>

namespace osprey::detail::http {

class Url {
 public:
  /// Throws `Error` unless the text is an http or https URL. The message does not quote it.
  explicit Url(const std::string& text);

  /// Returns the URL that a `Location` header names. Throws as the constructor does.
  [[nodiscard]] Url resolve(const std::string& location) const;

  /// Returns an empty text if the URL lacks the part.
  [[nodiscard]] std::string part(CURLUPart which, unsigned flags = 0) const;
  /// The scheme, the host and the port. Messages show only these, as the rest may be a secret.
  [[nodiscard]] std::string origin() const;
  [[nodiscard]] bool isSecure() const { return part(CURLUPART_SCHEME) == "https"; }
  [[nodiscard]] bool isLoopback() const;

 private:
  Url(CURLU* base, const std::string& text, unsigned flags);

  std::shared_ptr<CURLU> handle_;
};

/// Escapes all but letters, digits and `-._~`.
std::string percentEncoded(std::string_view text);

}  // namespace osprey::detail::http
