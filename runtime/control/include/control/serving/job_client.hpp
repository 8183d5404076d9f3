// The client side of a running job's control socket.
#pragma once

#include <functional>
#include <osprey/config/error.hpp>
#include <osprey/detail/discovery/run_directory.hpp>

#include "checkpoint/json.hpp"
#include "control/serving/connection.hpp"

namespace osprey::detail {

/// The job has ended, or has not answered in time.
class NoAnswer : public Error {
 public:
  using Error::Error;
};

class JobClient {
 public:
  /// The timeout for a request that does not depend on the job's tasks.
  static constexpr std::chrono::seconds defaultTimeout{5};

  /// All running jobs of this user.
  static std::vector<JobClient> all();
  /// Finds a job by its id or name. With an empty string, finds the only running job. Throws
  /// `Error` unless exactly one job matches.
  static JobClient find(const std::string& idOrName);
  static std::vector<JobClient> matching(const std::string& idOrName);

  [[nodiscard]] const std::string& id() const { return place_.id; }
  [[nodiscard]] bool running() const { return static_cast<bool>(runDirectory_->connect(place_)); }

  /// Sends the request and returns the answer. Throws the job's error, or `NoAnswer`.
  [[nodiscard]] Json send(const Json& request,
                          std::optional<Duration> timeout = defaultTimeout) const;
  /// For an answer in several parts: calls `onPart` with each part until it returns false.
  void sendStreaming(const Json& request, std::optional<Duration> timeout,
                     const std::function<bool(const Json&)>& onPart) const;
  // The two halves of `send`, for a caller that goes on using the connection.
  [[nodiscard]] Connection open(const Json& request) const;
  [[nodiscard]] Json receive(Connection& connection, std::optional<Duration> timeout) const;
  /// The job's status. Empty if the job does not answer within 2 s.
  [[nodiscard]] std::optional<Json> tryStatus() const;

  /// Asks the job to fail at once, and ends its process if it does not.
  void kill() const;

 private:
  JobClient(std::shared_ptr<const RunDirectory> runDirectory, RunDirectory::JobSocket place)
      : runDirectory_{std::move(runDirectory)}, place_{std::move(place)} {}

  [[nodiscard]] Descriptor connect() const;

  std::shared_ptr<const RunDirectory> runDirectory_;
  RunDirectory::JobSocket place_;
};

}  // namespace osprey::detail
