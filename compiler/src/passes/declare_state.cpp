#include <fmt/format.h>

#include <osprey/detail/compiler/passes.hpp>
#include <set>

namespace osprey::detail {
namespace {

void checkRecovery(const Node& node, const Settings& settings) {
  const CheckpointSettings& checkpoints = settings.checkpoint;
  const std::string& unsavable = node.recovery.state.unsavable;
  if (!unsavable.empty() && (checkpoints.on() || !checkpoints.savepoint.empty())) {
    throw Error{fmt::format(
        "{} cannot be checkpointed, since it keeps values of type {}, which is not encodable. See "
        "whether that needs OSPREY_FIELDS or an osprey::Codec",
        node.name, unsavable)};
  }
  if (checkpoints.on() && settings.isMultiProcess() && node.staysInLauncher() &&
      node.hasSingleUseFactory) {
    throw Error{fmt::format(
        "{} runs in the launcher, and must be copyable to be set up again when a worker is lost",
        node.name)};
  }
}

bool holdsType(const TypeForm& form, const std::string& wanted, std::set<const TypeForm*>& seen) {
  if (!seen.insert(&form).second) return false;
  return toText(form) == wanted || std::ranges::any_of(form.parts, [&](const TypeForm::Part& part) {
           return holdsType(part.form(), wanted, seen);
         });
}

void checkMigration(const Node& node, const StateMigration& migration) {
  const StateSpec& state = node.recovery.state;
  const std::string result = toText(*migration.to);
  if (toText(*migration.from) == result) {
    throw Error{fmt::format(
        "{}: migrateState needs two types that a checkpoint can tell apart, but both are saved as "
        "{}. Rename a member, or add one",
        node.name, result)};
  }
  std::set<const TypeForm*> seen;
  const auto holdsResult = [&](const TableSpec& table) {
    return holdsType(*table.value, result, seen);
  };
  if (!state.unsavable.empty() || std::ranges::any_of(state.tables, holdsResult)) return;
  throw Error{fmt::format(
      "{}: migrateState must come right after a step with state, and return that state's type, but "
      "this step saves no {}",
      node.name, result)};
}

std::string whyNotResumable(const Node& node) {
  const bool loses = node.role == Node::Role::Source && !node.inputIsRetained &&
                     !meets(node.promise.guarantee, Guarantee::AtLeastOnce);
  return loses ? node.promise.reason : "";
}

std::string whyNotRestartable(const Node& node, const Settings& settings) {
  const bool staysInProcess = node.staysInLauncher() || !settings.isMultiProcess();
  if (node.hasSingleUseFactory && staysInProcess)
    return "its callable or part cannot be copied, so it cannot be set up again";
  if (!node.keepsConnection) return whyNotResumable(node);
  return staysInProcess ? "" : node.promise.reason + ", and its worker would be replaced";
}

}  // namespace

Graph declareState(Graph graph, const Settings& settings) {
  for (Node& node : graph.nodes) {
    Recovery& recovery = node.recovery;
    recovery.kind = node.kind;
    recovery.named = node.givenName.has_value();
    recovery.readsLiveInput = node.promise.guarantee == Guarantee::AtMostOnce;
    recovery.whyNotRestartable = whyNotRestartable(node, settings);
    // An `Inlet` keeps its unread records, but only for the program that has them.
    recovery.whyNotResumable = node.inputIsRetained && node.staysInLauncher()
                                   ? node.promise.reason
                                   : whyNotResumable(node);
    if (node.factory) recovery.state = node.factory->state(node.inputs);
    if (!node.stateSettings.empty())
      recovery.state.settings += (recovery.state.settings.empty() ? "" : ", ") + node.stateSettings;
    recovery.state.migrations = node.stateMigrations;
    for (const StateMigration& migration : node.stateMigrations) checkMigration(node, migration);
    declareHeldRecords(node.inputs, recovery.state);
    for (TableSpec& table : recovery.state.tables) {
      if (table.key != nullptr && node.inputs.keys.front())
        table.upgradeKey = node.inputs.keys.front()->upgrade;
    }
    checkRecovery(node, settings);
  }
  return graph;
}

}  // namespace osprey::detail
