#include "state/state_backend.hpp"

#include <fmt/format.h>

#include "state/memory_limit.hpp"

namespace osprey::detail {
namespace {

constexpr std::size_t maxSpillStoreMemory = std::size_t{2} << 30U;

std::size_t spillStoreMemory(std::size_t budget) {
  return std::min(budget / 3, maxSpillStoreMemory);
}

}  // namespace

std::string scratchParentOf(const Settings& settings) {
  // Tasks that an engine places on other hosts may not reach the checkpoint folder.
  if (!settings.state.folder.empty() || settings.engine.isolatesTasks) return settings.state.folder;
  return settings.checkpoint.folder;
}

std::unique_ptr<ChangeLog> StateBackend::makeChangeLog() const {
  if (!options_.logFolder) return nullptr;
  constexpr std::size_t leastBuffer = 4U << 10U;
  const ChangeLog::Limits most;
  const std::size_t share = options_.budget / 16 / options_.users;
  return std::make_unique<ChangeLog>(
      options_.logFolder, ChangeLog::Limits{std::clamp(share, leastBuffer, most.bufferBytes),
                                            std::min(share, most.inlineBytes)});
}

SpillStore& StateBackend::spillStore() {
  if (spilled_) return *spillStore_;
  if (ospreyOpenSpillStore == nullptr) {
    throw Error{fmt::format(
        "the keyed state of this process has outgrown osprey.state.memory, which is {}, and this "
        "program cannot move it to disk, since it is linked to osprey::core, or to an Osprey that "
        "was built without RocksDB. Raise that limit, or link to osprey::osprey with RocksDB",
        formatBytes(options_.budget))};
  }
  const std::scoped_lock lock{mutex_};
  if (!spillStore_) {
    spillStore_.reset(
        ospreyOpenSpillStore(options_.scratch->newPath(), spillStoreMemory(options_.budget)));
    spilled_ = true;
  }
  return *spillStore_;
}

std::size_t StateBackend::tableBudget() const {
  return options_.budget - (spilled_ ? spillStoreMemory(options_.budget) : 0);
}

std::size_t StateBackend::slack() const {
  constexpr std::size_t most = 4U << 20U;
  return std::min(options_.budget / 32, most);
}

// Only its own task can evict a user's state. The users above their share do that. One of those may
// be idle, so if the total keeps rising, all but the smallest join in.
std::size_t StateBackend::bytesToFree(std::size_t own) const {
  const std::size_t used = used_;
  const std::size_t budget = tableBudget();
  if (used <= budget) return 0;
  const std::size_t share = budget / options_.users;
  const std::size_t floor = used - budget > budget / 8 ? share / 4 : share;
  if (own <= floor) return 0;
  return std::min(own, std::min(used - budget, own - floor) + slack());
}

std::size_t StateBackend::headroom() const {
  const std::size_t left = tableBudget() - std::min<std::size_t>(tableBudget(), used_);
  return std::max(left / 2, slack()) / options_.users;
}

}  // namespace osprey::detail
