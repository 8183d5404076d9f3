#include "table_location.hpp"

#include <fmt/format.h>

#include <filesystem>
#include <osprey/detail/core/settings.hpp>
#include <osprey/detail/values/text.hpp>
#include <regex>

#include "table_store.hpp"

namespace osprey::detail {
namespace {

using namespace std::chrono_literals;

void checkName(const std::string& name) {
  constexpr std::size_t longest = 200;
  const auto isControl = [](unsigned char letter) { return letter < ' '; };
  if (name.empty() || name.size() > longest || std::ranges::any_of(name, isControl)) {
    throw UsageError{fmt::format("a table is named {}: a name must be one line of 1 to {} bytes",
                                 quoteForMessage(name), longest)};
  }
  // The name is refused for Redis too, so that a job can change its store by configuration alone.
  if (constexpr std::string_view own = "sqlite_";
      equalsIgnoreCase(name.substr(0, own.size()), own)) {
    throw UsageError{fmt::format("a table is named {}: SQLite keeps the names that start with {}",
                                 quoteForMessage(name), own)};
  }
}

std::string unescaped(const std::string& text) {
  std::string plain;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const bool escape = text[at] == '%';
    plain += escape ? static_cast<char>(std::stoi(text.substr(at + 1, 2), nullptr, 16)) : text[at];
    if (escape) at += 2;
  }
  return plain;
}

/// A mistyped address must not become the name of a file. A file name with a colon can start with
/// `./`.
bool looksLikeAddress(std::string_view text) {
  return text.find(':') < text.find('/') && text != ":memory:";
}

RedisAddress readRedisAddress(const Setting& store) {
  constexpr std::size_t longest = 2048;  // the matcher recurses for each letter
  const std::regex url{R"(redis://(?:((?:[^:%]|%[\da-f]{2})*):((?:[^%]|%[\da-f]{2})*)@)?)"
                       R"((?:([\w.-]+)|\[([\da-f:.]+)\])(?::(\d{1,5}))?(?:/(\d{1,9})?)?)",
                       std::regex::icase};
  const std::string text = store.text();
  std::smatch parts;
  if (text.size() > longest || !std::regex_match(text, parts, url) ||
      (parts[5].matched && std::stoi(parts[5]) > 65535)) {
    store.refuse(
        "the path of a SQLite file, postgresql://..., or "
        "redis://[[USER]:PASSWORD@]HOST[:PORT][/DATABASE]");
  }
  RedisAddress address{.host = parts[3].str() + parts[4].str(),
                       .user = unescaped(parts[1]),
                       .password = unescaped(parts[2])};
  if (parts[5].matched) address.port = std::stoi(parts[5]);
  if (parts[6].matched) address.database = std::stoi(parts[6]);
  return address;
}

}  // namespace

TableLocation locateTable(const std::string& name, const Config& config) {
  checkName(name);
  const Setting section = ConfigAccess::at(config, tablesSection);
  section.expectOnly(
      std::array<std::string, 5>{"store", "stores", "password", "timeout", "allowEviction"});
  const Setting timeout = section.child("timeout");
  TableLocation location{.description = {},
                         .timeout = timeout.given() ? timeout.durationFrom(1s, 24h) : 30s};
  const Setting allowEviction = section.child("allowEviction");
  location.allowsEviction = allowEviction.given() && allowEviction.flag();

  const Setting own = section.child("stores").child(name);
  const Setting store = own.given() ? own : section.child("store");
  const std::string text = own.given() ? own.text() : config.get(store.key(), "osprey.db");
  const std::string password = config.get(section.child("password").key(), "");
  if (text.starts_with("postgresql://") || text.starts_with("postgres://")) {
    constexpr std::size_t longestInPostgres = 63;
    const std::optional<std::string> description = describePostgres(text);
    if (!description)
      store.refuse(
          "postgresql://[USER[:PASSWORD]@][HOST][:PORT][/DATABASE][?OPTIONS], with @ and / in a "
          "password as %40 and %2F");
    if (name.size() > longestInPostgres)
      throw UsageError{fmt::format("a table is named {}: PostgreSQL allows {} bytes",
                                   quoteForMessage(name), longestInPostgres)};
    location.postgres = {text, password};
    location.description = *description;
    return location;
  }
  if (looksLikeAddress(text)) {
    RedisAddress& redis = location.redis.emplace(readRedisAddress(store));
    if (redis.password.empty()) redis.password = password;
    location.description = fmt::format("Redis at {}:{}/{}", redis.host, redis.port, redis.database);
    return location;
  }
  if (text.empty() || text == ":memory:") store.refuse("the path of a file, which all tasks share");
  location.file = std::filesystem::absolute(text);
  location.description = fmt::format("the SQLite file '{}'", text);
  return location;
}

}  // namespace osprey::detail
