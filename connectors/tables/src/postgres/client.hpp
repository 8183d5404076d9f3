// One connection to PostgreSQL, which is made again after an outage.
#pragma once

#include <osprey/kit/retry_policy.hpp>

#include "table_location.hpp"

struct pg_conn;  // NOLINT(readability-identifier-naming): it is libpq's

namespace osprey::detail::postgres {

/// Each cell is its text, or nothing for a null.
using Row = std::vector<std::optional<std::string>>;

/// The server has refused a statement.
struct Refusal : Error {
  Refusal(const std::string& message, bool aboutValue) : Error{message}, isAboutValue{aboutValue} {}
  /// A value does not fit its column's type.
  bool isAboutValue;
};

/// Returns the name as a quoted identifier.
std::string identifier(std::string_view name);

/// Only one thread may call it.
class Client {
 public:
  /// `location` must outlive it. `errorPrefix` starts each message.
  Client(const TableLocation& location, std::string errorPrefix);

  /// Calls `work` until no `query` within it meets an outage. `work` is told whether the connection
  /// is new. Throws `Error` after the time-out.
  void retry(const std::function<void(bool isNewConnection)>& work);
  /// Call it within `retry`. Throws `Outage` or `Refusal`.
  std::vector<Row> query(const std::string& sql,
                         std::initializer_list<const char*> parameters = {});

  [[nodiscard]] Error failure(std::string_view cause) const;

 private:
  using Deadline = std::chrono::steady_clock::time_point;

  void connect(Duration wait);
  void await(bool writes, Deadline deadline) const;
  [[nodiscard]] std::string lastMessage() const;

  const TableLocation* location_;
  RetryPolicy retryPolicy_;
  std::string errorPrefix_;
  std::unique_ptr<pg_conn, void (*)(pg_conn*)> connection_;
};

}  // namespace osprey::detail::postgres
