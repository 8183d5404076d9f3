#include "control/take_over.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "control/plan_change.hpp"

namespace osprey::detail {
namespace {

Connection pauseOldJob(const JobSpec& job) try {
  const JobClient old = JobClient::find(job.takesOver);
  const Json request{{"command", "handOver"},
                     {"folder", toAbsolutePath(job.settings.checkpoint.folder)}};
  Json trial = request;
  trial["dryRun"] = true;
  static_cast<void>(old.send(trial));
  checkCanResume(job);
  Connection connection = old.open(request);
  static_cast<void>(old.receive(connection, std::nullopt));
  return connection;
} catch (const Error& error) {
  throw Error{fmt::format("cannot take over {}: {}", job.takesOver, error.what())};
}

}  // namespace

TakeOver::TakeOver(const JobSpec& job) : connection_{pauseOldJob(job)} {}

bool TakeOver::oldJobWaits() { return connection_.pause(std::chrono::milliseconds{10}); }

void TakeOver::confirm() { connection_.write("started\n", JobClient::defaultTimeout); }

void TakeOver::awaitEnd() { connection_.pause(JobClient::defaultTimeout); }

}  // namespace osprey::detail
