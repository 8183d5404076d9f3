#include <algorithm>
#include <cstring>
#include <osprey/detail/state/time_order.hpp>
#include <random>

#include "state/spill_space.hpp"

namespace osprey::detail {
namespace {

constexpr TableId heldTable = tableIdOf("held");

std::string_view heldPrefix(const std::string& id) { return std::string_view{id}.substr(0, 1); }
Timestamp timeOfId(std::string_view id) { return orderedTimeAt(StateRow{0, id, {}}.nameSpace()); }

}  // namespace

TimeOrder::TimeOrder(Operator& target, const Inputs& inputs, const TaskContext& task,
                     StateStore& store)
    : StateTable{store},
      target_{&target},
      inputs_{&inputs},
      tieBreaks_{inputs.tieBreaks},
      late_{task, inputs.onDrop == OnDrop::Fail ? OnDrop::Fail : OnDrop::Nothing},
      writer_{std::random_device{}()},
      pending_{std::make_unique<Batch>(*inputs.types.front())} {
  for (std::size_t input = 0; input < inputs.types.size(); ++input) {
    const bool inRows =
        heldForTimeOrder(inputs, input).isInRows() && inputs.types[input]->form != nullptr;
    partitioners_.push_back(inRows ? inputs.keys[input]->partitioner() : nullptr);
  }
  store.setLoader(heldTable, *this);
}

std::shared_ptr<Batch> TimeOrder::share(Batch& batch) {
  const std::size_t bytes = sizeof(Batch) + batch.bytes() + batch.times().size_bytes();
  const std::shared_ptr<Batch> shared{new Batch{batch.type()}, [this, bytes](const Batch* own) {
                                        batchBytes_ -= bytes;
                                        delete own;
                                      }};
  batchBytes_ += bytes;
  shared->swap(batch);
  return shared;
}

void TimeOrder::process(Batch& batch, std::size_t input) {
  const std::shared_ptr<Batch> owned = share(batch);
  const std::span<const Timestamp> times = owned->times();
  forEachRowRange(
      *owned, [this](Timestamp watermark) { advance(watermark); },
      [&](std::size_t row, std::size_t end) {
        for (; row < end; ++row) {
          if (times.empty() || times[row] < watermark_) {
            if (!times.empty() && (inputs_->keys[input] || inputs_->rulesInTimeOrder))
              late_.report(times[row], watermark_);
            enqueue(*owned, row, input);
          } else {
            held_.add(times[row], {owned, arrivals_++, static_cast<std::uint32_t>(row), writer_, 0,
                                   static_cast<std::uint8_t>(input), 0});
          }
        }
      });
  deliver();
}

void TimeOrder::finish() {
  advance(Timestamp::max());
  deliver();
}

void TimeOrder::saveBroadcast(TaskState& state) {
  for (std::size_t input = 0; input < inputs_->types.size(); ++input) {
    if (partitioners_[input]) continue;
    const HeldRecords::Put put = heldForTimeOrder(*inputs_, input).saver(state);
    held_.forEach([&](Timestamp /*time*/, const Held& held) {
      if (held.input == input) put(*held.batch, held.row, held.arrival);
    });
  }
}

void TimeOrder::restoreBroadcast(const TaskState& state) {
  watermark_ = state.watermark;
  for (std::size_t input = 0; input < inputs_->types.size(); ++input) {
    if (partitioners_[input]) continue;
    Batch saved{*inputs_->types[input]};
    const std::vector<std::uint64_t> arrivals =
        heldForTimeOrder(*inputs_, input).restore(state, saved);
    const std::shared_ptr<Batch> batch = share(saved);
    for (std::uint32_t row = 0; const std::uint64_t arrival : arrivals) {
      held_.add(batch->times()[row],
                {batch, arrival, row, 0, 0, static_cast<std::uint8_t>(input), 0});
      ++row;
      arrivals_ = std::max(arrivals_, arrival + 1);
    }
  }
}

StateUsage TimeOrder::usage() const {
  return {held_.size() + onDisk_.keys, batchBytes_ + held_.bytes(), onDisk_.disk};
}

StateRow TimeOrder::rowOf(Timestamp time, Held& held) {
  if (held.savedBytes == 0) {
    held.group =
        static_cast<std::uint8_t>(partitioners_[held.input]->groupOf(held.batch->record(held.row)));
  }
  RowWriter& writer = store().rowWriter();
  writer.start(heldRowId(time, held.arrival, held.writer));
  writer.group = held.group;
  Writer entry = writer.startEntry(heldForTimeOrder(*inputs_, held.input).table());
  HeldRecords::write(entry, *held.batch, held.row, held.arrival);
  writer.endEntry();
  return writer.row();
}

void TimeOrder::save(bool all) {
  ChangeLog& log = *store().log();
  held_.forEach([&](Timestamp time, Held& held) {
    if (partitioners_[held.input] && (all || held.savedBytes == 0))
      held.savedBytes = log.put(rowOf(time, held), held.savedBytes);
  });
}

// A batch is freed only with its last record, so this evicts all records or none.
void TimeOrder::evict(double /*fraction*/) {
  if (usage().memory < store().usage().memory / 4) return;
  std::vector<std::pair<Timestamp, Held>> kept;
  held_.forEach([&](Timestamp time, Held& held) {
    if (!partitioners_[held.input]) {
      if (inputs_->keys[held.input]) store().warnOfUnencodableState();
      return void(kept.emplace_back(time, std::move(held)));
    }
    const StateRow row = rowOf(time, held);
    if (ChangeLog* const log = store().log(); log != nullptr && held.savedBytes == 0) log->put(row);
    store().disk().put(row);
    ++onDisk_.keys;
    onDisk_.disk += row.size();
    if (firstOnDisk_.empty() || row.id < firstOnDisk_) firstOnDisk_ = row.id;
  });
  held_.clear();
  for (auto& [time, held] : kept) held_.add(time, std::move(held));
}

void TimeOrder::restore(const StateRow& row) {
  forEachEntry(row, [&](TableId table, std::string_view bytes) {
    const std::uint8_t input = table == heldTable ? 0 : 1;
    Batch one{*inputs_->types.at(input)};
    Reader entry{bytes};
    Held held{nullptr, HeldRecords::read(entry, one),       0, 0, ChangeLog::sizeOfRow(row),
              input,   static_cast<std::uint8_t>(row.group)};
    std::memcpy(&held.writer, row.id.data() + row.id.size() - sizeof held.writer,
                sizeof held.writer);
    held.batch = share(one);
    arrivals_ = std::max(arrivals_, held.arrival + 1);
    held_.add(timeOfId(row.id), std::move(held));
  });
}

/// Loads the first records on disk. It loads all that have the same time, since those are sorted
/// together.
void TimeOrder::loadFirst() {
  constexpr std::size_t mostRecords = 1024;
  store().trim();
  const std::string first = std::exchange(firstOnDisk_, {});
  std::size_t left = std::min(store().keysPerStep(), mostRecords);
  Timestamp last;
  store().disk().scan(heldPrefix(first), first, [&](const StateRow& row, const DueTimes& /*due*/) {
    if (left == 0 && timeOfId(row.id) != last) {
      firstOnDisk_ = row.id;
      return false;
    }
    if (left > 0) --left;
    last = timeOfId(row.id);
    restore(row);
    store().disk().erase(row.id);
    --onDisk_.keys;
    onDisk_.disk -= row.size();
    return true;
  });
}

std::optional<Timestamp> TimeOrder::next() const {
  if (firstOnDisk_.empty()) return held_.next();
  return std::min(timeOfId(firstOnDisk_), held_.next().value_or(Timestamp::max()));
}

bool TimeOrder::before(const Held& one, const Held& other) {
  if (one.input != other.input) return (one.input < other.input) != inputs_->rulesInTimeOrder;
  if (const TieBreak& less = tieBreaks_[one.input]) {
    if (less(one.batch->record(one.row), other.batch->record(other.row))) return true;
    if (less(other.batch->record(other.row), one.batch->record(one.row))) return false;
  }
  return one.arrival < other.arrival;
}

void TimeOrder::advance(Timestamp watermark) {
  if (watermark <= watermark_) return;
  // More records may still come with exactly the watermark's time.
  const Timestamp last = watermark == Timestamp::max() ? watermark : justBefore(watermark);
  for (auto time = next(); time && *time <= last; time = next()) {
    if (!firstOnDisk_.empty() && timeOfId(firstOnDisk_) == *time) loadFirst();
    const std::span<Held> due = held_.takeNext();
    const auto order = [this](const Held& one, const Held& other) { return before(one, other); };
    if (!std::ranges::is_sorted(due, order)) std::ranges::sort(due, order);
    pending_->marks.push_back({pending_->size(), *time});
    for (const Held& held : due) {
      if (ChangeLog* const log = store().log(); log != nullptr && held.savedBytes > 0)
        log->put({held.group, heldRowId(*time, held.arrival, held.writer), {}}, held.savedBytes);
      enqueue(*held.batch, held.row, held.input);
    }
  }
  watermark_ = watermark;
  pending_->marks.push_back({pending_->size(), watermark});
}

void TimeOrder::enqueue(Batch& from, std::size_t row, std::size_t input) {
  constexpr std::size_t maxPendingRows = 1024;
  const std::size_t rows = pending_->size();
  const bool sameKind = input == pendingInput_ && &from.type() == &pending_->type() &&
                        (rows == 0 || pending_->times().empty() == from.times().empty());
  if (!sameKind || rows == maxPendingRows) deliver();
  if (!sameKind) pending_ = std::make_unique<Batch>(from.type());
  pendingInput_ = input;
  pending_->appendRow(from, row);
}

void TimeOrder::deliver() {
  if (!pending_->empty()) target_->process(*pending_, pendingInput_);
  pending_->clear();
  store().trim();
}

}  // namespace osprey::detail
