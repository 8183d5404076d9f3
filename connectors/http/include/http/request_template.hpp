// Puts the fields of a record into a URL and into headers, so that they stay data.
#pragma once

#include <osprey/config/error.hpp>
#include <osprey/dsl/record.hpp>
#include <osprey/http/options.hpp>

namespace osprey::detail::http {

struct Request {
  std::string url{};
  /// The user's headers, as `Name: value`. They go only to the origin of `url`.
  std::vector<std::string> headers{};
  /// With a body, the request is a POST. Without one, it is a GET.
  std::optional<std::string> body{};
  std::string idempotencyKey{};
  /// Whether it may be sent again when the server may have acted on it.
  bool mayRepeat = true;
};

/// A field has a value that would make a URL name another resource, such as `..` or nothing.
struct UnusableField : Error {
  using Error::Error;
};

/// A URL and headers in which `{name}` stands for a field.
class RequestTemplate {
 public:
  /// Throws `Error` for a wrong URL or header. The message shows no secret.
  explicit RequestTemplate(const HttpOptions& options);

  /// The names of the fields that it uses.
  [[nodiscard]] std::vector<std::string> fields() const;
  /// Throws `UnusableField`, or `Error` if the record lacks a field.
  [[nodiscard]] Request fill(const Record& record) const;

 private:
  /// Literal text at the even indexes, and the names of fields between them.
  using Pieces = std::vector<std::string>;

  Pieces url_;
  std::vector<Pieces> headers_;
};

}  // namespace osprey::detail::http
