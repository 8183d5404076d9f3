#include <cmath>
#include <cstring>
#include <osprey/detail/state/keyed_state_base.hpp>
#include <osprey/detail/state/timer_queue.hpp>

#include "state/spill_space.hpp"

namespace osprey::detail {
namespace {

/// A value of this size costs more to rewrite than to keep in several rows.
constexpr std::size_t largeValue = 2U << 10U;

/// Calls `visit(id)` for each entry that has the flag. It skips eight others at a time.
template <class Visit>
void forEachFlagged(const std::vector<std::uint8_t>& flags, std::uint8_t flag, Visit visit) {
  const std::uint64_t inEachByte = flag * std::uint64_t{0x0101'0101'0101'0101};
  for (std::size_t first = 0; first < flags.size(); first += sizeof inEachByte) {
    std::uint64_t word = 0;
    flags.size() - first >= sizeof word ? std::memcpy(&word, &flags[first], sizeof word)
                                        : std::memcpy(&word, &flags[first], flags.size() - first);
    for (word &= inEachByte; word != 0; word &= word - 1)
      visit(static_cast<KeyIndex::Id>(first + (std::countr_zero(word) / 8)));
  }
}

}  // namespace

void refuseEqualSavedKeys() {
  throw Error{
      "two keys in the checkpoint are now one key, as 20 and 20.0 are, and their states cannot be "
      "merged. To resume without this operator's state, list it in osprey.checkpoint.discard"};
}

KeyedStateBase::KeyedStateBase(StateStore& store, RowFormat format, bool ownsHeap)
    : StateTable{store},
      keepsFlags_{store.log() != nullptr},
      format_{format},
      idPrefix_{idPrefixOf(format.table)},
      ownsHeap_{ownsHeap} {}

void KeyedStateBase::setNamespace(std::string_view nameSpace) {
  idPrefix_ = idPrefixOf(format_.table, nameSpace);
}

RowWriter& KeyedStateBase::startRow() {
  RowWriter& writer = store().rowWriter();
  writer.start(idPrefix_);
  return writer;
}

StateRow KeyedStateBase::rowAt(Id id) {
  RowWriter& writer = startRow();
  writeKey(id, writer);
  writeEntries(id, writer);
  return writer.row();
}

// Memory

StateUsage KeyedStateBase::usage() const {
  // A table itself counts only if it has a namespace, since there may be any number of those.
  constexpr std::size_t bytesOfTable = 1000;
  const std::size_t keys = keysInMemory();
  std::size_t memory = tableBytes() + (flags_.size() * (1 + sizeof(std::uint32_t))) +
                       (keys > 0 && idPrefix_[1] != 0 ? bytesOfTable : 0);
  for (const TimerQueueBase* queue : timers_) memory += queue == nullptr ? 0 : queue->bytes();
  // Each timer has a copy of its key.
  if (const HeapSum& sum = measuring_.keys > measured_.keys ? measuring_ : measured_; sum.keys > 0)
    memory +=
        (sum.keyBytes / sum.keys * (keys + countTimers())) + (sum.valueBytes / sum.keys * keys);
  return {format_.countsKeys ? keys + keysOnDisk_ : 0, memory, bytesOnDisk_};
}

void KeyedStateBase::measure(Deadline deadline) {
  constexpr std::size_t keysPerClockReading = 16;
  if (!ownsHeap_) return;
  if (deadline == Deadline::max()) measuring_ = {};
  const bool encodes = format_.hidesHeap && format_.isEncodable && !pinned_;
  for (const std::size_t keys = keysInMemory(); measuring_.keys < keys;) {
    const auto id = static_cast<Id>(measuring_.keys++);
    measuring_.keyBytes += keyHeapBytesAt(id);
    // A container usually takes about twice the size of its encoding.
    measuring_.valueBytes +=
        std::max(valueHeapBytesAt(id), encodes ? 2 * rowAt(id).value.size() : 0);
    if (measuring_.keys % keysPerClockReading == 0 && Deadline::clock::now() > deadline) return;
  }
  measured_ = std::exchange(measuring_, {});
}

void KeyedStateBase::freeUnused() {
  constexpr std::size_t fewTimers = 1024;
  if (pinned_) return;
  shrink(false);
  if (flags_.size() < flags_.capacity() / 8 && flags_.capacity() > fewTimers * fewTimers) {
    flags_.shrink_to_fit();
    savedBytes_.shrink_to_fit();
  }

  // A wheel keeps the timers of erased and evicted keys. Once those are most of it, it is refilled.
  const std::size_t keys = keysInMemory();
  const std::size_t timersPerKey = 1 + (liveTimers_ / (keysOfLiveTimers_ + 1));
  const std::size_t expected = std::min(timersPerKey * keys, liveTimers_ + keys);
  if (countTimers() <= (2 * expected) + fewTimers) return;
  clearTimers();
  for (Id id = 0; id < keys; ++id) scheduleAt(id);
  liveTimers_ = countTimers();
  keysOfLiveTimers_ = keys;
}

std::size_t KeyedStateBase::countTimers() const {
  std::size_t count = 0;
  for (const TimerQueueBase* queue : timers_) count += queue == nullptr ? 0 : queue->size();
  return count;
}

void KeyedStateBase::clearTimers() {
  for (TimerQueueBase* queue : timers_) {
    if (queue != nullptr) queue->clear();
  }
}

void KeyedStateBase::discard() {
  clearTimers();
  for (TimerQueueBase* queue : timers_) {
    if (queue != nullptr) queue->firstOnDisk_.reset();
  }
  removeAll();
  flags_ = std::vector<std::uint8_t>{};
  savedBytes_ = std::vector<std::uint32_t>{};
  if (keysOnDisk_ > 0) store().disk().eraseAll(idPrefix_);
  keysOnDisk_ = bytesOnDisk_ = 0;
}

// The change log

void KeyedStateBase::log(Id id, const StateRow& row) {
  if (savedBytes_[id] > 0) countRewrite(row);
  savedBytes_[id] = store().log()->put(row, savedBytes_[id]);
  flags_[id] &= static_cast<std::uint8_t>(~unsaved);
}

std::size_t KeyedStateBase::changedBytes() const {
  std::size_t bytes = 0;
  forEachFlagged(flags_, unsaved, [&](Id id) { bytes += savedBytes_[id]; });
  return bytes;
}

void KeyedStateBase::save(bool all) {
  if (!all) return forEachFlagged(flags_, unsaved, [this](Id id) { log(id, rowAt(id)); });
  for (Id id = 0; id < flags_.size(); ++id) log(id, rowAt(id));
}

void KeyedStateBase::restore(const StateRow& row) {
  if (!readRow(row, true)) refuseEqualSavedKeys();
  if (keepsFlags_) appendFlags(unspilled, ChangeLog::sizeOfRow(row));
}

void KeyedStateBase::recordErasure(Id id) {
  const bool isLogged = savedBytes_[id] > 0 && store().log() != nullptr;
  const bool isSpilled = (flags_[id] & onDisk) != 0 && !erasesRange_;
  if (!isLogged && !isSpilled) return;
  RowWriter& writer = startRow();
  writeKey(id, writer);
  if (isLogged) store().log()->put(writer.row(), savedBytes_[id]);
  if (isSpilled) store().disk().erase(writer.row().id);
}

void KeyedStateBase::remove(Id id) {
  removeAt(id);
  flags_[id] = flags_.back();
  savedBytes_[id] = savedBytes_.back();
  flags_.pop_back();
  savedBytes_.pop_back();
}

void KeyedStateBase::eraseEverywhere(Id id) {
  recordErasure(id);
  remove(id);
}

void KeyedStateBase::startClearing() {
  constexpr std::size_t manyRows = 4096;
  erasesRange_ = keysOnDisk_ >= manyRows;
}

void KeyedStateBase::finishClearing() {
  for (Id id = 0; id < flags_.size(); ++id) recordErasure(id);
  if (std::exchange(erasesRange_, false)) store().disk().eraseAll(idPrefix_);
  flags_.clear();
  savedBytes_.clear();
  rewrittenBytes_ = 0;
  resistsEviction_ = false;
  measuring_ = {};
}

// The disk

// This is the clock algorithm. It looks at each entry at most once, so an entry that is used
// between any two calls stays, even if it is larger than the budget.
void KeyedStateBase::evict(double fraction) {
  if (pinned_) return;
  const std::size_t keys = keysInMemory();
  if (!format_.isEncodable) return keys > 0 ? store().warnOfUnencodableState() : void();
  if (!std::exchange(keepsFlags_, true)) {
    flags_.assign(keys, changed);
    savedBytes_.assign(keys, 0);
  }
  auto left = static_cast<std::size_t>(std::ceil(fraction * static_cast<double>(keys)));
  for (std::size_t seen = 0; seen < keys && left > 0; ++seen, ++nextToEvict_) {
    if (nextToEvict_ >= flags_.size()) nextToEvict_ = 0;
    if (std::uint8_t& flags = flags_[nextToEvict_]; (flags & used) != 0) {
      flags ^= used;
    } else {
      moveToDisk(static_cast<Id>(nextToEvict_));
      --left;
    }
  }
  shrink(true);
  freeUnused();
  if (const std::size_t memory = left > 0 ? usage().memory : 0; memory > keys * largeValue)
    resistsEviction_ |= memory > store().usage().memory / 4;
}

void KeyedStateBase::moveToDisk(Id id) {
  const StateRow row = rowAt(id);
  if (row.value.empty()) return eraseEverywhere(id);
  // A row that is loaded is taken to have the same size in the log. A migrated one may not.
  const bool differs = (flags_[id] & unsaved) != 0 || savedBytes_[id] != ChangeLog::sizeOfRow(row);
  if (differs && store().log() != nullptr) log(id, row);
  const DueTimes due = dueTimesAt(id);
  if ((flags_[id] & unspilled) != 0) store().disk().put(row, due);
  for (std::size_t domain = 0; domain < due.size(); ++domain) {
    if (const std::optional<Timestamp> time = due[domain])
      timers_[domain]->putOnDisk(*time, row.id);
  }
  ++keysOnDisk_;
  bytesOnDisk_ += row.size();
  remove(id);
}

bool KeyedStateBase::loadRow(const StateRow& row, const DueTimes& due) {
  if (!readRow(row, false)) return false;
  appendFlags(used | onDisk, ChangeLog::sizeOfRow(row));
  for (std::size_t domain = 0; domain < due.size(); ++domain) {
    if (const std::optional<Timestamp> time = due[domain])
      store().disk().eraseTimer(static_cast<TimeDomain>(domain), *time, row.id);
  }
  --keysOnDisk_;
  bytesOnDisk_ -= row.size();
  countRewrite(row);
  return true;
}

void KeyedStateBase::load(std::vector<std::string> ids) {
  store().disk().get(std::move(ids),
                     [this](const StateRow& row, const DueTimes& due) { loadRow(row, due); });
}

bool KeyedStateBase::loadNext(std::string& cursor) {
  constexpr std::size_t mostKeys = 1024;
  if (keysOnDisk_ == 0) return false;
  const std::size_t wanted = std::min(store().keysPerStep(), mostKeys);
  std::size_t loaded = 0;
  store().disk().scan(idPrefix_, std::string{cursor},
                      [&](const StateRow& row, const DueTimes& due) {
                        if (loadRow(row, due)) ++loaded;
                        (cursor = row.id) += '\0';
                        return loaded < wanted;
                      });
  return loaded > 0;
}

void KeyedStateBase::countRewrite(const StateRow& row) {
  if (row.value.size() >= largeValue) rewrittenBytes_ += row.value.size();
}

bool KeyedStateBase::hasBusyLargeValues() const {
  if (resistsEviction_ || rewrittenBytes_ == 0) return resistsEviction_;
  const StateUsage now = usage();
  return rewrittenBytes_ > now.memory + now.disk;
}

std::optional<StateUsage> KeyedStateBase::close() {
  if (keysInMemory() > 0 || keysOnDisk_ == 0) return std::nullopt;
  const StateUsage closed{std::exchange(keysOnDisk_, 0), 0, std::exchange(bytesOnDisk_, 0)};
  store().closedTables().keys += closed.keys;
  store().closedTables().disk += closed.disk;
  return closed;
}

void KeyedStateBase::reopen(StateUsage closed) {
  keepsFlags_ = true;
  keysOnDisk_ = closed.keys;
  bytesOnDisk_ = closed.disk;
  store().closedTables().keys -= closed.keys;
  store().closedTables().disk -= closed.disk;
}

}  // namespace osprey::detail
