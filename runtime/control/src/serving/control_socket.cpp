#include "serving/control_socket.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>
#include <osprey/detail/core/disk.hpp>
#include <osprey/detail/core/log.hpp>

#include "control/serving/services.hpp"
#include "serving/tap_reader.hpp"

namespace osprey::detail {
namespace {

constexpr std::size_t longestCommand = 1U << 18U;
constexpr std::chrono::seconds commandTimeout{5};
/// This is long because the output of a tap may go to a pager, which stops reading.
constexpr std::chrono::hours answerTimeout{24};

bool reply(Connection& client, const Json& part) {
  return client.write(textOf(part) + '\n', answerTimeout);
}

Json propertiesOf(const Properties& properties, const std::string& only) {
  Json values = Json::object();
  for (const auto& each : only.empty() ? properties.values() : properties.valuesOf(only))
    values[each.key] = each.value;
  return {{"properties", values}};
}

Json describe(const PlanChange& change) {
  Json operators = Json::array();
  for (const OperatorChange& each : change.operators) {
    operators.push_back({{"id", each.id},
                         {"change", each.change},
                         {"properties", each.properties},
                         {"state", each.state.empty() ? Json{} : Json(each.state)}});
  }
  return {{"operators", operators}, {"warnings", change.newWarnings}};
}

}  // namespace

ControlSocket::ControlSocket(Services& services, bool embedded) : services_{&services} {
  std::tie(place_, socket_) = runDirectory_.listen(embedded);
}

ControlSocket::~ControlSocket() { runDirectory_.remove(place_); }

void ControlSocket::open() {
  listener_.emplace(std::move(socket_), [this](Connection& client) { serve(client); });
}

void ControlSocket::serve(Connection& client) const {
  if (trustedPeerOf(client.descriptor()) < 0) return;
  const std::optional<std::string> line = client.readThrough("\n", longestCommand, commandTimeout);
  if (!line) return;
  try {
    reply(client, answer(Json::parse(*line), client));
  } catch (const UsageError& error) {
    reply(client, {{"error", error.what()}, {"usage", true}});
  } catch (...) {
    reply(client, {{"error", describeCurrentException()}});
  }
}

Json ControlSocket::answer(const Json& request, Connection& client) const {
  SupervisedJob& job = services_->job();
  const auto text = [&](const char* name) { return request.value(name, std::string{}); };
  const std::string command = text("command");
  if (command == "status") return statusOf(services_->overview());
  if (command == "plan")
    return {{"plan", job.deployment()->job.printPlan(text("format"), text("view"))}};
  if (command == "tap") return tap(request, client);
  if (command == "apply") return apply(request, client);
  if (command == "handOver") return handOver(request, client);
  if (command == "savepoint") return {{"savepoint", toAbsolutePath(job.savepoint(text("path")))}};
  if (command == "stop" || command == "drain" || command == "kill") return end(request, client);
  if (command == "get" || command == "set") {
    if (command == "set") job.set(text("key"), text("value"));
    return propertiesOf(*job.deployment()->job.properties, text("key"));
  }
  if (command != "rescale") throw Error{fmt::format("this job knows no command '{}'", command)};
  job.rescale(request.at("parallelism").get<std::size_t>());
  return {{"parallelism", job.deployment()->job.settings.parallelism}};
}

Json ControlSocket::end(const Json& request, Connection& client) const {
  SupervisedJob& job = services_->job();
  const std::string command = request.at("command");
  if (command == "kill") {
    job.kill();
  } else {
    command == "stop" ? job.terminate() : job.drain();
    const bool suspends = job.stopMode() == StopMode::Suspend;
    if (suspends && command == "drain")
      throw Error{"cannot drain: the job is being suspended already"};
    job.logIfProgram(fmt::format("{} after the records already read, as the osprey command asks",
                                 suspends ? "suspending" : "stopping"));
  }
  while (request.value("wait", true) && client.pause(answerTimeout)) {
  }
  const JobHistory::View history = job.readHistory();
  if (history.phase == JobPhase::Failed && history.lastError && command != "kill")
    throw Error{"the job has failed: " + history.lastError->message};
  return {{"state", command == "kill" ? "killed" : nameOf(history.phase)}};
}

/// The first part of the answer has the changes, and the second says whether they have been made.
Json ControlSocket::apply(const Json& request, Connection& client) const {
  bool applies = !request.value("dryRun", false);
  services_->job().changePlan(request.at("file"), [&](const PlanChange& change) {
    applies &= std::ranges::count(change.operators, "unchanged", &OperatorChange::change) <
               std::ssize(change.operators);
    return client.write(textOf(describe(change)) + '\n', commandTimeout) && applies;
  });
  return {{"applied", applies}};
}

/// The job answers once it has paused. The new process then sends a line once it has started.
Json ControlSocket::handOver(const Json& request, Connection& client) const {
  SupervisedJob& job = services_->job();
  job.checkCanHandOver(request.at("folder"));
  if (request.value("dryRun", false)) return Json::object();
  bool isOver = false;
  const SupervisorInbox::Answer answer = job.handOver([&](const std::function<bool()>& givesUp) {
    constexpr std::chrono::milliseconds checkInterval{100};
    if (!reply(client, {{"paused", true}})) return false;
    while (!isOver && !client.ended())
      isOver = client.readThrough("\n", longestCommand, checkInterval) || givesUp();
    return isOver;
  });
  if (!isOver) throw Error{answer.failure};
  while (client.pause(answerTimeout)) {
  }
  return Json::object();
}

Json ControlSocket::tap(const Json& request, Connection& client) const {
  SupervisedJob& job = services_->job();
  TapReader reader{job.taps, request.at("operator"), request.at("rate")};
  reader.request(job.deployment());
  for (bool open = reply(client, {{"records", Json::array()}}); open;
       reader.request(job.deployment())) {
    open = client.pause(TapReader::pollInterval);
    if (const auto samples = reader.fetch();
        !samples.empty() && !reply(client, {{"records", toJson(samples)}}))
      break;
    if (reader.startedSkipping()) reply(client, {{"records", Json::array()}, {"sampled", true}});
  }
  return {{"state", nameOf(job.readHistory().phase)}};
}

}  // namespace osprey::detail
