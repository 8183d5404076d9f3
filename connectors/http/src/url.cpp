#include "http/url.hpp"

#include <arpa/inet.h>
#include <fmt/format.h>

#include <boost/algorithm/string/case_conv.hpp>
#include <osprey/config/error.hpp>

namespace osprey::detail::http {
namespace {

using CurlText = std::unique_ptr<char, decltype(&curl_free)>;

}  // namespace

Url::Url(const std::string& text) : Url{curl_url(), text, 0} {}

Url::Url(CURLU* base, const std::string& text, unsigned flags) : handle_{base, curl_url_cleanup} {
  const CURLUcode code = curl_url_set(base, CURLUPART_URL, text.c_str(), flags);
  if (code != CURLUE_OK && code != CURLUE_BAD_SCHEME && code != CURLUE_UNSUPPORTED_SCHEME) {
    throw Error{fmt::format("the URL is not valid: {}",
                            text.find(' ') == std::string::npos
                                ? curl_url_strerror(code)
                                : "it has a space, which must be written as %20")};
  }
  if (code != CURLUE_OK || (!isSecure() && part(CURLUPART_SCHEME) != "http"))
    throw Error{"the URL must start with http:// or https://"};
}

Url Url::resolve(const std::string& location) const {
  return {curl_url_dup(handle_.get()), location, CURLU_ALLOW_SPACE | CURLU_URLENCODE};
}

std::string Url::part(CURLUPart which, unsigned flags) const {
  char* text = nullptr;
  curl_url_get(handle_.get(), which, &text, flags);
  const CurlText owner{text, curl_free};
  return text == nullptr ? "" : text;
}

std::string Url::origin() const {
  const std::string port = part(CURLUPART_PORT, CURLU_NO_DEFAULT_PORT);
  return fmt::format("{}://{}{}{}", part(CURLUPART_SCHEME),
                     boost::to_lower_copy(part(CURLUPART_HOST)), port.empty() ? "" : ":", port);
}

bool Url::isLoopback() const {
  const std::string host = boost::to_lower_copy(part(CURLUPART_HOST));
  in_addr address{};
  return host == "localhost" || host == "[::1]" ||
         (host.starts_with("127.") && inet_pton(AF_INET, host.c_str(), &address) == 1);
}

std::string percentEncoded(std::string_view text) {
  if (text.empty()) return {};  // libcurl takes a length of 0 to mean a C string
  const CurlText encoded{curl_easy_escape(nullptr, text.data(), static_cast<int>(text.size())),
                         curl_free};
  if (!encoded) throw Error{"a field is too long for a URL"};
  return encoded.get();
}

}  // namespace osprey::detail::http
