#include <fmt/format.h>

#include <ctime>
#include <osprey/detail/core/log.hpp>
#include <osprey/detail/state/state_store.hpp>

#include "state/memory_limit.hpp"
#include "state/spill_space.hpp"

namespace osprey::detail {
namespace {

using namespace std::chrono_literals;
using Steady = std::chrono::steady_clock;

/// Unlike the time on the clock, this does not count a wait for a core.
Duration timeOfThread() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return std::chrono::seconds{time.tv_sec} + Duration{time.tv_nsec};
}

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
      disk_{std::make_unique<SpillSpace>(backend)} {}

StateStore::~StateStore() { backend_->update(reported_.memory, 0); }

StateUsage StateStore::sumUsage() const {
  StateUsage sum = closedTables_;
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
  const Duration before = timeOfThread();
  measure(start + 250us);
  StateUsage now = sumUsage();
  const Duration cost = timeOfThread() - before;
  // An estimate from a few large values must not send a job that fits to disk.
  if (!backend_->hasSpilled() && backend_->wouldExceedBudget(reported_.memory, now.memory)) {
    measure(StateTable::Deadline::max());
    now = sumUsage();
  }
  report(now);

  if (const std::size_t excess = backend_->bytesToFree(now.memory); excess > 0) {
    evict(static_cast<double>(excess) / static_cast<double>(now.memory));
  }
  // State grows by less than a byte in a nanosecond. Measuring takes 1% of the time, and up to a
  // quarter if the budget may soon be reached.
  const Duration untilFull{backend_->headroom()};
  nextTrim_ = start + std::max(4 * cost, std::min(untilFull, std::max<Duration>(100 * cost, 25ms)));
}

void StateStore::evict(double fraction) {
  constexpr std::size_t tolerated = 64U << 20U;
  ++evictions_;
  for (StateTable* table : tables_) table->evict(fraction);
  disk_->flush();
  report(sumUsage());
  if (reported_.memory > (2 * backend_->budget()) + tolerated)
    warnOnce("Much of this operator's state stays in memory, since it is in constant use");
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
  // A key in memory may have an older row on disk, so it must come later in the log.
  if (all && evictions_ > 0 && backend_->hasSpilled())
    disk_->scanAll([this](const StateRow& row) { log_->put(row, ChangeLog::sizeOfRow(row)); });
  for (StateTable* table : tables_) table->save(all);
  ChangeLog::Snapshot runs = log_->snapshot();
  return {std::move(runs.await), runs.isReady, log_->liveBytes()};
}

void StateStore::stopLogging() { log_.reset(); }

void StateStore::discard() {
  for (StateTable* table : tables_) table->discard();
  report(sumUsage());
}

void StateStore::warnOfUnencodableState() {
  warnOnce(
      "This operator's state stays in memory, since its type is not encodable. See whether that "
      "needs OSPREY_FIELDS or an osprey::Codec");
}

void StateStore::warnOnce(std::string_view cause) {
  if (std::exchange(hasWarned_, true)) return;
  logWarning(fmt::format("keyed state has outgrown osprey.state.memory, which is {}. {}",
                         formatBytes(backend_->budget()), cause));
}

}  // namespace osprey::detail
