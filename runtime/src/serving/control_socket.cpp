#include "serving/control_socket.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>
#include <osprey/runtime/log.hpp>

#include "serving/services.hpp"

namespace osprey::detail {
namespace {

constexpr std::size_t longestCommand = 1U << 18U;
constexpr std::chrono::seconds commandTimeout{5};
/// The reader of a tap may be a pager.
constexpr std::chrono::hours answerTimeout{24};

bool reply(Connection& client, const Json& part) {
  return client.write(textOf(part) + '\n', answerTimeout);
}

Json propertiesOf(const Properties& properties, const std::string& only) {
  if (!only.empty()) properties.expect(only);
  Json values = Json::object();
  for (const auto& [key, value] : properties.values()) {
    if (only.empty() || key == only) values[key] = value;
  }
  return {{"properties", values}};
}

}  // namespace

ControlSocket::ControlSocket(Services& services, bool embedded) : services_{&services} {
  std::tie(place_, socket_) = rendezvous_.listen(embedded);
}

ControlSocket::~ControlSocket() { rendezvous_.remove(place_); }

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
    return {{"plan", job.deployment()->job.portray(text("format"), text("view"))}};
  if (command == "tap") return tap(request, client);
  if (command == "savepoint") return {{"savepoint", job.savepoint(text("path"))}};
  if (command == "stop" || command == "drain" || command == "kill") return end(request, client);
  if (command == "get" || command == "set") {
    if (command == "set") job.set({text("key"), text("value")});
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
    command == "stop" ? job.stop() : job.drain();
    const bool suspends = job.ending() == Ending::Suspend;
    if (suspends && command == "drain")
      throw Error{"cannot drain: the job is being suspended already"};
    job.tell(fmt::format("{} after the records already read, as the osprey command asks",
                         suspends ? "suspending" : "stopping"));
  }
  while (request.value("wait", true) && client.pause(answerTimeout)) {
  }
  const Journal::Page news = job.news();
  if (news.phase == JobPhase::Failed && news.lastError && command != "kill")
    throw Error{"the job has failed: " + news.lastError->message};
  return {{"state", command == "kill" ? "killed" : nameOf(news.phase)}};
}

/// The reader earns records at its rate, and can save up a second's worth.
Json ControlSocket::tap(const Json& request, Connection& client) const {
  constexpr std::chrono::milliseconds turn{50};
  SupervisedJob& job = services_->job();
  const std::string label = request.at("operator");
  const double rate = request.at("rate");
  double credit = rate;
  bool saidSo = false;
  std::uint64_t seen = job.taps.latest();
  for (bool open = true; open;) {
    const std::shared_ptr<Deployment> deployment = job.deployment();
    Taps::want(*deployment, deployment->find(label), static_cast<std::int64_t>(credit));
    open = client.pause(turn);
    const std::vector<Taps::Sample> samples = job.taps.after(label, seen);
    const std::size_t count = std::min(samples.size(), static_cast<std::size_t>(credit));
    credit -= static_cast<double>(count);
    if (!samples.empty()) seen = samples.back().number;
    if (count > 0) {
      Json part{{"records", toJson(std::span{samples}.first(count))}};
      if (credit < 1 && !std::exchange(saidSo, true)) part["sampled"] = true;
      if (!reply(client, part)) break;
    }
    credit = std::min(rate, credit + (rate * secondsIn(turn)));
  }
  return {{"state", nameOf(job.news().phase)}};
}

}  // namespace osprey::detail
