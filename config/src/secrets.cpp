#include <algorithm>
#include <array>
#include <boost/algorithm/string/predicate.hpp>
#include <osprey/detail/config/secrets.hpp>

namespace osprey::detail {
namespace {

constexpr std::string_view mask = "***";

bool namesSecret(std::string_view key) {
  static constexpr std::array anywhere{"password",   "passwd",        "passphrase", "secret",
                                       "credential", "authorization", "cookie",     "headers."};
  static constexpr std::array atEnd{
      "token",   "apikey",      "api_key",     "api.key",     "api-key",
      "key.pem", "private.key", "private_key", "jaas.config", "oauthbearer.config"};
  return std::ranges::any_of(anywhere, [&](auto word) { return boost::icontains(key, word); }) ||
         std::ranges::any_of(atEnd, [&](auto word) { return boost::iends_with(key, word); });
}

std::string withoutUrlPassword(std::string text) {
  const std::size_t scheme = text.find(":/");
  const std::size_t at = text.rfind('@');
  if (scheme == std::string::npos || at == std::string::npos || at < scheme) return text;
  // Text before `@` that has no colon may be a user name, but is just as often a token.
  const std::size_t colon = text.find(':', scheme + 1);
  const std::size_t start = colon < at ? colon + 1 : text.find_first_not_of('/', scheme + 1);
  return text.replace(start, at - start, mask);
}

std::string withoutUrlTokens(std::string text) {
  const auto scheme = std::min(text.find("http://"), text.find("https://"));
  if (scheme == std::string::npos) return text;
  if (const std::size_t query = text.find('?', scheme); query != std::string::npos)
    text.replace(query + 1, text.size(), mask);
  const std::size_t path = text.find_first_of("/?", scheme + sizeof "https:/");
  return withoutTokens(std::move(text), path);
}

/// For text that holds keys of its own: YAML that could not be parsed, or the query of a URL.
std::string withoutAssignedSecret(std::string text) {
  for (std::size_t start = 0, sign = 0;
       (sign = text.find_first_of(":=", start)) != std::string::npos; start = sign + 1) {
    if (namesSecret(text.substr(start, sign - start)))
      return text.replace(sign + 1, text.size(), mask);
  }
  return text;
}

}  // namespace

std::string withoutTokens(std::string text, std::size_t start) {
  constexpr std::size_t shortestToken = 20;
  constexpr std::string_view tokenChars =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_";
  while ((start = text.find_first_of(tokenChars, start)) != std::string::npos) {
    const std::size_t size =
        std::min(text.find_first_not_of(tokenChars, start), text.size()) - start;
    if (size >= shortestToken) text.replace(start, size, mask);
    start += size >= shortestToken ? mask.size() : size;
  }
  return text;
}

std::string masked(std::string_view key, std::string value) {
  if (!value.empty() && namesSecret(key)) return std::string{mask};
  return withoutAssignedSecret(withoutUrlTokens(withoutUrlPassword(std::move(value))));
}

}  // namespace osprey::detail
