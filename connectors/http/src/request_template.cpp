#include "http/request_template.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>
#include <boost/algorithm/string/trim.hpp>
#include <osprey/detail/dsl/fields/nested.hpp>
#include <osprey/detail/dsl/fields/value_text.hpp>
#include <osprey/detail/values/text.hpp>

#include "http/url.hpp"

namespace osprey::detail::http {
namespace {

bool isControl(unsigned char byte) { return byte < ' ' || byte == 0x7f; }

/// Braces around anything but a name are literal text, as in JSON.
std::vector<std::string> splitAtFields(std::string_view text) {
  std::vector<std::string> pieces{""};
  while (!text.empty()) {
    const std::size_t end = text.front() == '{' ? text.find_first_of("{}\":", 1) : 0;
    const bool isField = end > 1 && end < text.size() && text[end] == '}';
    if (isField) pieces.insert(pieces.end(), {std::string{text.substr(1, end - 1)}, ""});
    if (!isField) pieces.back() += text.front();
    text.remove_prefix(isField ? end + 1 : 1);
  }
  return pieces;
}

void checkUrl(const std::vector<std::string>& pieces) {
  const std::size_t scheme = pieces.front().find("://");
  if (pieces.size() > 1 && (scheme == std::string::npos ||
                            pieces.front().find_first_of("/?", scheme + 3) == std::string::npos)) {
    throw Error{"a field may be in the URL's path or query, but not in its scheme, host or port"};
  }
  std::string example;
  for (std::size_t index = 0; index < pieces.size(); ++index)
    example += index % 2 == 0 ? pieces[index] : "x";
  const Url parsed{example};
}

void checkHeader(const std::string& name, const std::string& value) {
  const auto isTokenChar = [](unsigned char byte) {
    return std::isalnum(byte) != 0 || std::string_view{"!#$%&'*+-.^_`|~"}.find(
                                          static_cast<char>(byte)) != std::string_view::npos;
  };
  if (name.empty() || !std::ranges::all_of(name, isTokenChar)) {
    throw Error{fmt::format("{} cannot be the name of a header",
                            quoteForMessage(name.substr(0, name.find(':'))))};
  }
  for (const char* own : {"Content-Length", "Transfer-Encoding"}) {
    if (boost::iequals(name, own)) throw Error{fmt::format("the header {} cannot be set", own)};
  }
  if (std::ranges::any_of(value, isControl))
    throw Error{fmt::format("the header {} has a line break or another control character", name)};
}

std::string textOfField(const Record& record, const std::string& name) {
  if (const std::optional<FieldPlace> field = findField(record, name))
    return plainText(field->value);
  throw Error{fmt::format("the record has no field '{}', only {}", name,
                          quoteForMessage(fmt::to_string(fmt::join(record.names(), ", "))))};
}

}  // namespace

RequestTemplate::RequestTemplate(const HttpOptions& options)
    : url_{splitAtFields(boost::trim_copy(options.url))} {
  checkUrl(url_);
  for (const auto& [name, given] : options.headers) {
    const std::string value = boost::trim_copy(given);  // a secret from a file ends in a newline
    checkHeader(name, value);
    headers_.push_back(splitAtFields(value));
    headers_.back().front().insert(0, name + ": ");
  }
}

std::vector<std::string> RequestTemplate::fields() const {
  std::vector<std::string> names;
  const auto addFieldsOf = [&](const Pieces& pieces) {
    for (std::size_t index = 1; index < pieces.size(); index += 2) names.push_back(pieces[index]);
  };
  addFieldsOf(url_);
  std::ranges::for_each(headers_, addFieldsOf);
  return names;
}

Request RequestTemplate::fill(const Record& record) const {
  Request request{.url = url_.front()};
  for (std::size_t index = 1; index < url_.size(); index += 2) {
    const std::string text = textOfField(record, url_[index]);
    const bool isInPath = request.url.find('?') == std::string::npos;
    if (isInPath && (text.empty() || text == "." || text == "..")) {
      throw UnusableField{fmt::format("the field '{}' is '{}', which cannot be in a URL's path",
                                      url_[index], text)};
    }
    request.url += percentEncoded(text) + url_[index + 1];
  }
  for (const Pieces& pieces : headers_) {
    std::string& line = request.headers.emplace_back(pieces.front());
    for (std::size_t index = 1; index < pieces.size(); index += 2) {
      for (const char byte : textOfField(record, pieces[index]))
        line += isControl(byte) ? percentEncoded({&byte, 1}) : std::string{byte};
      line += pieces[index + 1];
    }
  }
  return request;
}

}  // namespace osprey::detail::http
