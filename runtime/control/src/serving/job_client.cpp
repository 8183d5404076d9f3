#include "control/serving/job_client.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <csignal>
#include <nlohmann/json.hpp>
#include <osprey/detail/config/text.hpp>
#include <osprey/detail/core/event.hpp>

namespace osprey::detail {
namespace {

std::string describeAll(const std::vector<JobClient>& jobs) {
  std::vector<std::string> names;
  for (const JobClient& job : jobs) {
    const std::optional<Json> status = job.tryStatus();
    names.push_back(fmt::format(
        "{} ({})", job.id(),
        status ? status->value("name", "") : "does not answer, so only its id finds it"));
  }
  return fmt::to_string(fmt::join(names, ", "));
}

}  // namespace

std::vector<JobClient> JobClient::all() {
  const auto runDirectory = std::make_shared<const RunDirectory>();
  std::vector<JobClient> jobs;
  for (const RunDirectory::JobSocket& place : runDirectory->listSockets()) {
    if (runDirectory->connect(place)) jobs.push_back({runDirectory, place});
  }
  return jobs;
}

std::vector<JobClient> JobClient::matching(const std::string& idOrName) {
  std::vector<JobClient> jobs = all();
  if (idOrName.empty()) return jobs;
  if (const auto same = std::ranges::find(jobs, idOrName, &JobClient::id); same != jobs.end())
    return {*same};
  std::erase_if(jobs, [&](const JobClient& job) {
    return job.tryStatus().value_or(Json::object()).value("name", "") != idOrName;
  });
  return jobs;
}

JobClient JobClient::find(const std::string& idOrName) {
  const std::vector<JobClient> found = matching(idOrName);
  if (found.size() == 1) return found.front();
  if (found.size() > 1) {
    throw UsageError{fmt::format("{} jobs are {}, so say which: {}", found.size(),
                                 idOrName.empty() ? "running" : "named '" + idOrName + "'",
                                 describeAll(found))};
  }
  const std::vector<JobClient> others = all();
  if (others.empty()) throw Error{"no job of this user's is running"};
  throw Error{fmt::format("no job answers to the id or the name '{}'. These run: {}", idOrName,
                          describeAll(others))};
}

Json JobClient::send(const Json& request, std::optional<Duration> timeout) const {
  Connection connection = open(request);
  return receive(connection, timeout);
}

void JobClient::sendStreaming(const Json& request, std::optional<Duration> timeout,
                              const std::function<bool(const Json&)>& onPart) const {
  for (Connection connection = open(request); onPart(receive(connection, timeout));) {
  }
}

Connection JobClient::open(const Json& request) const {
  Connection connection{connect()};
  connection.write(textOf(request) + '\n', defaultTimeout);
  return connection;
}

Json JobClient::receive(Connection& connection, std::optional<Duration> timeout) const {
  if (const auto line = connection.readThrough("\n", std::string::npos, timeout)) {
    Json part = Json::parse(*line);
    if (part.value("usage", false)) throw UsageError{part.at("error").get<std::string>()};
    if (part.contains("error")) throw Error{part.at("error").get<std::string>()};
    return part;
  }
  if (connection.ended() || !timeout)
    throw NoAnswer{fmt::format("job {} has gone without an answer", id())};
  throw NoAnswer{fmt::format("job {} has not answered for {}. Its process may be stopped", id(),
                             formatDuration(*timeout))};
}

std::optional<Json> JobClient::tryStatus() const {
  try {
    return send({{"command", "status"}}, std::chrono::seconds{2});
  } catch (const NoAnswer&) {
    return std::nullopt;
  }
}

void JobClient::kill() const {
  // Use a pidfd, since a process id could be reused by another process.
  const int peer = trustedPeerOf(connect().get());
  const Descriptor process{static_cast<int>(syscall(SYS_pidfd_open, peer, 0))};
  try {
    static_cast<void>(send({{"command", "kill"}}));
    return;
  } catch (const NoAnswer&) {
    if (place_.embedded) {
      throw Error{fmt::format(
          "job {} has not ended yet, since an operator has not returned or its process is stopped. "
          "It is part of another program, which is left running",
          id())};
    }
  }
  if (!process ||
      (syscall(SYS_pidfd_send_signal, process.get(), SIGKILL, nullptr, 0) != 0 && errno != ESRCH))
    throw Error{fmt::format("cannot end the process of job {}: {}", id(), lastError().message())};
  waitReadable({process.get()}, defaultTimeout);
}

Descriptor JobClient::connect() const {
  Descriptor socket = runDirectory_->connect(place_);
  if (!socket) throw NoAnswer{fmt::format("job {} has ended", id())};
  return socket;
}

}  // namespace osprey::detail
