#include "secrets.hpp"

#include <algorithm>
#include <array>
#include <boost/algorithm/string/predicate.hpp>

namespace osprey::detail {
namespace {

constexpr std::string_view mask = "***";

bool namesSecret(std::string_view key) {
  static constexpr std::array anywhere{"password", "passwd", "passphrase", "secret", "credential"};
  static constexpr std::array atEnd{"token",       "apikey",      "api_key",
                                    "api.key",     "key.pem",     "private.key",
                                    "private_key", "jaas.config", "oauthbearer.config"};
  return std::ranges::any_of(anywhere, [&](auto word) { return boost::icontains(key, word); }) ||
         std::ranges::any_of(atEnd, [&](auto word) { return boost::iends_with(key, word); });
}

}  // namespace

std::string masked(std::string_view key, std::string value) {
  if (!value.empty() && namesSecret(key)) return std::string{mask};
  const std::size_t scheme = value.find("://");
  const std::size_t at = value.rfind('@');
  if (scheme == std::string::npos || at == std::string::npos || at < scheme) return value;
  // What has no colon may be a user's name, but is as often a token.
  const std::size_t colon = value.find(':', scheme + 1);
  const std::size_t start = colon < at ? colon + 1 : scheme + 3;
  return value.replace(start, at - start, mask);
}

}  // namespace osprey::detail
