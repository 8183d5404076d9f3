#include <fmt/format.h>

#include <osprey/detail/config/text.hpp>
#include <osprey/dsl/parts.hpp>

namespace osprey {

detail::Port detail::expectOutput(const Port& port, const RecordType& type) {
  const Node& node = port.node();
  if (!node.outputs.empty() && *port.type().id == *type.id) return port;
  throw Error{fmt::format("{}_{} gives {}, and not {}", node.kind, node.id,
                          node.outputs.empty() ? "no records" : port.type().name(), type.name())};
}

Configurer& Configurer::kind(std::string_view text) {
  port_->node().kind = text;
  return *this;
}

Configurer& Configurer::name(std::string_view text) {
  // A name that the user gave to the preceding grouping takes priority.
  if (!port_->node().givenName) port_->node().givenName = text;
  return *this;
}

Configurer& Configurer::parallelism(std::int64_t tasks) {
  if (!port_->node().givenParallelism) port_->node().givenParallelism = tasks;
  return *this;
}

Configurer& Configurer::splittable() {
  port_->node().defaultParallelism = detail::Node::DefaultParallelism::OfJob;
  return *this;
}

Configurer& Configurer::single(std::string_view reason) {
  port_->node().whySingle = reason.empty() ? "it says so" : reason;
  return *this;
}

Configurer& Configurer::endless() {
  port_->node().endless = true;
  return *this;
}

Configurer& Configurer::bounded() {
  port_->node().bounded = true;
  return *this;
}

Configurer& Configurer::waitsForEnd() {
  port_->node().waitsForEnd = true;
  return *this;
}

Configurer& Configurer::tickEvery(Duration interval) {
  detail::Node& node = port_->node();
  if (interval <= Duration::zero()) {
    throw Error{fmt::format("{}_{} asks for a tick every {}: the interval must be above zero",
                            node.kind, node.id, detail::formatDuration(interval))};
  }
  node.tickInterval = interval;
  return *this;
}

Configurer& Configurer::skipBadRecords() {
  std::optional<detail::BadRecords>& policy = port_->node().inputs.badRecords;
  if (!policy) throw Error{"skipBadRecords is for a spout with next(Collector<Output>&, Rejects&)"};
  policy = detail::BadRecords::Skip;
  return *this;
}

Configurer& Configurer::reads(std::string_view fileFolderOrGlob) {
  port_->node().reads.emplace_back(fileFolderOrGlob);
  return *this;
}

Configurer& Configurer::writes(std::string_view file) {
  port_->node().writes.emplace_back(file);
  return *this;
}

Configurer& Configurer::promises(Guarantee guarantee, std::string_view reason) {
  const bool exactlyOnce = guarantee == Guarantee::ExactlyOnce;
  port_->node().promise = {guarantee, std::string{exactlyOnce      ? ""
                                                  : reason.empty() ? "it says so"
                                                                   : reason}};
  return *this;
}

Configurer& Configurer::rewinds() {
  port_->node().recovery.commitsAreFinal = false;
  return *this;
}

Configurer& Configurer::truncatesOutput() {
  port_->node().truncatesOutput = true;
  return *this;
}

Configurer& Configurer::storesPanes() {
  port_->node().time.storesPanes = true;
  return *this;
}

Configurer& Configurer::forwardsEventTime() {
  detail::TimeUse& time = port_->node().time;
  time.needs = detail::TimeUse::Needs::TimesIfAny;
  time.needsEveryWatermark = time.needsCompleteInput = true;
  return *this;
}

Configurer& Configurer::assignsEventTime() {
  detail::TimeUse& time = port_->node().time;
  time.gives = detail::TimeUse::Gives::Own;
  time.mayIdle = true;
  return *this;
}

Configurer& Configurer::keepsUnreadInput() {
  port_->node().inputIsRetained = true;
  return *this;
}

Configurer& Configurer::keepsConnection() {
  port_->node().keepsConnection = true;
  return *this;
}

Configurer& Configurer::canSkipToPresent(bool can) {
  port_->node().canSkipToPresent &= can;
  return *this;
}

Configurer& Configurer::detectsChanges(std::function<std::string(Timestamp)> describeChange) {
  port_->node().recovery.inputChangedSince = std::move(describeChange);
  return *this;
}

Configurer& Configurer::ignoresOrder() {
  port_->node().ignoresOrder = true;
  return *this;
}

Configurer& Configurer::declares(Resource resource) {
  port_->node().resources.push_back(std::move(resource));
  return *this;
}

Configurer& Configurer::inLauncher() {
  port_->node().runsIn = detail::Node::RunsIn::Launcher;
  return *this;
}

}  // namespace osprey
