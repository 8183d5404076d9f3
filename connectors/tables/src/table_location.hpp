// Where a table is, as the keys under `osprey.tables` say.
#pragma once

#include <osprey/config/config.hpp>
#include <osprey/core/time.hpp>

namespace osprey::detail {

inline constexpr std::string_view tableTimeoutKey = "osprey.tables.timeout";
inline constexpr std::string_view allowEvictionKey = "osprey.tables.allowEviction";

struct RedisAddress {
  std::string host;
  int port = 6379;
  int database = 0;
  std::string user{};
  std::string password{};
};

struct PostgresAddress {
  std::string url;
  /// For a URL that has none.
  std::string password;
};

struct TableLocation {
  /// The location as messages show it, without the password.
  std::string description;
  Duration timeout;
  /// If these two are empty, the table is in the SQLite file `file`, whose path is absolute.
  std::optional<RedisAddress> redis{};
  std::optional<PostgresAddress> postgres{};
  std::string file{};
  /// Whether to use a Redis server that may evict the table.
  bool allowsEviction = false;
};

/// Throws `UsageError` if the name or a setting is wrong.
TableLocation locateTable(const std::string& name, const Config& config);

}  // namespace osprey::detail
