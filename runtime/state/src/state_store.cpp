#include <fmt/format.h>

#include <osprey/detail/core/log.hpp>
#include <osprey/detail/state/state_store.hpp>

#include "state/memory_limit.hpp"
#include "state/spill_space.hpp"

namespace osprey::detail {
namespace {

using namespace std::chrono_literals;
using Steady = std::chrono::steady_clock;

constexpr std::size_t leastKeysPerStep = 16;

}  // namespace

StateTable::StateTable(StateStore& store) : store_{&store}, position_{store.tables_.size()} {
  store.tables_.push_back(this);
}

StateTable::~StateTable() {
  std::vector<StateTable*>& tables = store_->tables_;
  (tables[position_] = tables.back())->position_ = position_;
  tables.pop_back();
}

StateStore::StateStore(StateBackend& backend)
    : backend_{&backend},
      log_{backend.makeChangeLog()},
      disk_{std::make_unique<SpillSpace>(backend)},
      keysPerStep_{leastKeysPerStep} {}

StateStore::~StateStore() { backend_->update(reported_.memory, 0); }

StateUsage StateStore::sumUsage() const {
  StateUsage sum;
  for (const StateTable* table : tables_) {
    const StateUsage own = table->usage();
    sum = {sum.keys + own.keys, sum.memory + own.memory, sum.disk + own.disk};
  }
  return sum;
}

StateUsage StateStore::usage() const {
  constexpr std::size_t fewTables = 64;
  return tables_.size() <= fewTables ? sumUsage() : reported_;
}

void StateStore::report(StateUsage usage) {
  backend_->update(std::exchange(reported_, usage).memory, usage.memory);
  const std::size_t bytesPerKey = 1 + ((usage.memory + usage.disk) / (usage.keys + 1));
  keysPerStep_ = std::max(backend_->headroom() / bytesPerKey, leastKeysPerStep);
  // A few keys say little about the size of the next ones.
  keysPerStep_ = std::min(keysPerStep_, (usage.keys + leastKeysPerStep) * leastKeysPerStep);
}

void StateStore::measure(StateTable::Deadline deadline) {
  for (std::size_t left = tables_.size(); left > 0 && Steady::now() < deadline; --left)
    tables_[nextToMeasure_++ % tables_.size()]->measure(deadline);
}

void StateStore::trimNow() {
  for (StateTable* table : tables_) table->freeUnused();
  const Steady::time_point start = Steady::now();
  measure(start + 500us);
  StateUsage now = sumUsage();
  // An estimate from a few large values must not send a job that fits to disk.
  if (!backend_->hasSpilled() && backend_->wouldExceedBudget(reported_.memory, now.memory)) {
    measure(StateTable::Deadline::max());
    now = sumUsage();
  }
  report(now);
  const Duration cost = Steady::now() - start;

  if (const std::size_t excess = backend_->bytesToFree(now.memory); excess > 0) {
    const double fraction = static_cast<double>(excess) / static_cast<double>(now.memory);
    for (StateTable* table : tables_) table->evict(fraction);
    disk_->flush();
    report(sumUsage());
  }
  // Measuring takes 1% of the time, or 5% near the budget. State grows by under 2 bytes in 1 ns.
  const Duration untilFull = std::min<Duration>(Duration{backend_->headroom() / 2}, 50ms);
  nextTrim_ = start + std::max(cost * (backend_->isNearBudget() ? 20 : 100), untilFull);
}

void StateStore::restore(const std::vector<SortedRun>& runs) {
  if (runs.empty()) return;
  const bool sharesRuns = log_ && log_->continueFrom(runs);
  std::size_t sinceTrim = 0;
  mergeRuns(runs, [&](const StateRow& row) {
    RowLoader* const loader = loaders_.at(row.table());
    if (loader == nullptr)
      throw Error{fmt::format("it no longer keeps the table '{}'", rowTables.at(row.table()))};
    if (log_) sharesRuns ? log_->countLive(row) : log_->put(row);
    loader->restore(row);
    if (++sinceTrim < leastKeysPerStep) return;
    sinceTrim = 0;
    trim();
  });
  trimNow();
}

StateSnapshot StateStore::snapshot() {
  if (!log_) return {};
  const std::optional<std::string> damage = log_->findDamage();
  if (damage) logWarning(*damage + ", so this checkpoint writes all the state again");

  // If much has changed, writing everything costs little more, and saves a compaction.
  std::size_t changed = 0;
  for (const StateTable* table : tables_) changed += table->changedBytes();
  const bool mostlyChanged = reported_.disk == 0 && changed >= log_->liveBytes() / 4;
  const bool all = damage || log_->isSmall() || (mostlyChanged && log_->wouldCompactAfter(changed));

  if (all) log_->restart();
  for (StateTable* table : tables_) table->save(all);
  ChangeLog::Snapshot runs = log_->snapshot();
  return {std::move(runs.await), runs.isReady, log_->liveBytes()};
}

void StateStore::stopLogging() { log_.reset(); }

void StateStore::warnOfUnencodableState() {
  if (std::exchange(hasWarned_, true)) return;
  logWarning(fmt::format(
      "keyed state has outgrown osprey.state.memory, which is {}. This operator's state stays in "
      "memory, since its type is not encodable. See whether that needs OSPREY_FIELDS or an "
      "osprey::Codec",
      formatBytes(backend_->budget())));
}

}  // namespace osprey::detail
