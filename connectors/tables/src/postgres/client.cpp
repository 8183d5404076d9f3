#include "postgres/client.hpp"

#include <fmt/format.h>
#include <libpq-fe.h>
#include <poll.h>

#include <boost/algorithm/string/replace.hpp>
#include <boost/algorithm/string/trim.hpp>
#include <cstring>

#include "table_store.hpp"

namespace osprey::detail {
namespace postgres {
namespace {

using namespace std::chrono_literals;
using Result = std::unique_ptr<PGresult, decltype(&PQclear)>;

/// Whether an SQLSTATE is about the server's state, and not about the statement.
bool isTemporary(std::string_view state) {
  static constexpr std::array temporary{"08",     // the connection
                                        "25006",  // a failover has made it a standby
                                        "25P03",  // the transaction was idle for too long
                                        "40",  // a deadlock, or a conflict with another transaction
                                        "53",  // it lacks disk, memory or connections
                                        "55P03",  // a lock is not available
                                        "57"};    // a time-out, a shutdown or a start
  return state.empty() || std::ranges::any_of(temporary, [&](const char* start) {
           return state.starts_with(start);
         });
}

std::string fieldOfError(const Result& result, int code) {
  const char* const text = PQresultErrorField(result.get(), code);
  return text != nullptr ? text : "";
}

std::vector<Row> rowsOf(const Result& result) {
  std::vector<Row> rows(PQntuples(result.get()), Row(PQnfields(result.get())));
  for (int row = 0; row < std::ssize(rows); ++row) {
    for (int column = 0; column < std::ssize(rows[row]); ++column) {
      if (PQgetisnull(result.get(), row, column) == 0)
        rows[row][column] = PQgetvalue(result.get(), row, column);
    }
  }
  return rows;
}

}  // namespace

std::string identifier(std::string_view name) {
  return '"' + boost::replace_all_copy(std::string{name}, "\"", "\"\"") + '"';
}

Client::Client(const TableLocation& location, std::string errorPrefix)
    : location_{&location},
      retryPolicy_{location.description, location.timeout, std::string{tableTimeoutKey}},
      errorPrefix_{std::move(errorPrefix)},
      connection_{nullptr, PQfinish} {}

void Client::retry(const std::function<void(bool)>& work) {
  retryPolicy_.retry([&](Duration wait) {
    try {
      const bool isNew = !connection_;
      if (isNew) connect(wait);
      work(isNew);
    } catch (...) {
      connection_.reset();  // it may have results unread, or a transaction open
      throw;
    }
  });
}

void Client::connect(Duration wait) {
  // What the URL says overrides the keywords before it.
  const PostgresAddress& address = location_->postgres.value();  // NOLINT(*-optional-access)
  const std::array<const char*, 5> keywords{"password", "fallback_application_name", "dbname",
                                            "client_encoding", nullptr};
  const std::array<const char*, 5> values{address.password.c_str(), "osprey", address.url.c_str(),
                                          "UTF8", nullptr};
  connection_.reset(PQconnectStartParams(keywords.data(), values.data(), 1));
  PGconn* const connection = connection_.get();
  if (connection == nullptr) throw std::bad_alloc{};
  PQsetErrorVerbosity(connection, PQERRORS_VERBOSE);  // only then does a refusal show its SQLSTATE
  PQsetNoticeProcessor(connection, [](void* /*argument*/, const char* /*message*/) {}, nullptr);
  const Deadline deadline = std::chrono::steady_clock::now() + wait;
  for (auto step = PGRES_POLLING_WRITING; step != PGRES_POLLING_OK;
       step = PQconnectPoll(connection)) {
    if (PQstatus(connection) != CONNECTION_BAD) {
      await(step == PGRES_POLLING_WRITING, deadline);
      continue;
    }
    const std::string message = lastMessage();
    const auto hasState = [&](const char* state) {
      return message.find(state) != std::string::npos;
    };
    const std::array refusals{" 28000: ", " 28P01: ", " 3D000: ", " 42501: "};
    if (message.starts_with("invalid ") || PQconnectionNeedsPassword(connection) != 0 ||
        std::ranges::any_of(refusals, hasState))
      throw failure(message);
    throw Outage{message};
  }
  PQsetnonblocking(connection, 1);
  // A checkpoint does not keep changes that were committed before it, so they must be on disk. The
  // time-outs make the server release the locks of a job that has been cut off.
  query(
      "SELECT set_config('TimeZone', 'UTC', false), set_config('extra_float_digits', '3', false), "
      "set_config('statement_timeout', $1, false), "
      "set_config('idle_in_transaction_session_timeout', $1, false), "
      "CASE current_setting('synchronous_commit') WHEN 'off' "
      "THEN set_config('synchronous_commit', 'on', false) END",
      {std::to_string(location_->timeout / 1ms).c_str()});
}

std::vector<Row> Client::query(const std::string& sql,
                               std::initializer_list<const char*> parameters) {
  PGconn* const connection = connection_.get();
  const Deadline deadline = std::chrono::steady_clock::now() + location_->timeout + 1s;
  if (PQsendQueryParams(connection, sql.c_str(), static_cast<int>(parameters.size()), nullptr,
                        std::data(parameters), nullptr, nullptr, 0) == 0)
    throw Outage{lastMessage()};
  const auto nextResult = [&] {
    for (int unsent = PQflush(connection); unsent != 0 || PQisBusy(connection) != 0;
         unsent = PQflush(connection)) {
      if (unsent >= 0) await(unsent > 0, deadline);
      if (unsent < 0 || PQconsumeInput(connection) == 0) throw Outage{lastMessage()};
    }
    return Result{PQgetResult(connection), PQclear};
  };
  const Result result = nextResult();
  const ExecStatusType status = PQresultStatus(result.get());
  const bool hasFailed = status != PGRES_COMMAND_OK && status != PGRES_TUPLES_OK;
  const std::string state = fieldOfError(result, PG_DIAG_SQLSTATE);
  if (hasFailed && isTemporary(state)) throw Outage{lastMessage()};
  while (nextResult()) {
  }
  if (!hasFailed) return rowsOf(result);
  std::string cause = fieldOfError(result, PG_DIAG_MESSAGE_PRIMARY);
  if (const std::string detail = fieldOfError(result, PG_DIAG_MESSAGE_DETAIL); !detail.empty())
    cause += ". " + detail;
  throw Refusal{failure(cause).what(), state.starts_with("22")};
}

void Client::await(bool writes, Deadline deadline) const {
  pollfd socket{PQsocket(connection_.get()),
                static_cast<std::int16_t>(writes ? POLLIN | POLLOUT : POLLIN), 0};
  for (int ready = -1; ready < 0;) {
    const auto left =
        std::chrono::ceil<std::chrono::milliseconds>(deadline - std::chrono::steady_clock::now());
    ready = left > 0ms ? poll(&socket, 1, static_cast<int>(left.count())) : 0;
    if (ready == 0) throw Outage{"it does not answer"};
  }
}

std::string Client::lastMessage() const {
  const std::string message = PQerrorMessage(connection_.get());
  return boost::trim_copy(message.substr(0, message.find('\n')));
}

Error Client::failure(std::string_view cause) const {
  return Error{fmt::format("{}: {}", errorPrefix_, cause)};
}

}  // namespace postgres

std::optional<std::string> describePostgres(const std::string& url) {
  const std::unique_ptr<PQconninfoOption, decltype(&PQconninfoFree)> options{
      PQconninfoParse(url.c_str(), nullptr), PQconninfoFree};
  if (!options) return std::nullopt;
  std::map<std::string, std::string> given{{"host", "localhost"}, {"port", "5432"}};
  for (const PQconninfoOption* each = options.get(); each->keyword != nullptr; ++each) {
    if (each->val != nullptr) given[each->keyword] = each->val;
  }
  // With an unescaped @ or / in the password, a part of it would be shown as one of these.
  std::string place = fmt::format("{}:{}/{}", given["host"], given["port"], given["dbname"]);
  if (place.find('@') != std::string::npos) return std::nullopt;
  return "PostgreSQL at " + place;
}

}  // namespace osprey::detail
