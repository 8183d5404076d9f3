#include "time_order.hpp"

#include <osprey/runtime/topology.hpp>

namespace osprey::detail {
namespace {

/// An entry is the record's time and the number of its arrival, as sizes, and then the record.
TableSpec heldTable(const Inputs& inputs, std::size_t input) {
  const Key* key = inputs.keys[input].get();
  return {input == 0 ? "held" : "heldOther", key == nullptr ? Scope::Job : Scope::KeyGroup,
          key == nullptr ? nullptr : &key->form(), &inputs.types[input]->form()};
}

}  // namespace

void declareHeldRecords(const Inputs& inputs, StateSpec& state) {
  for (std::size_t input = 0; input < inputs.types.size(); ++input) {
    if (inputs.types[input]->form == nullptr) {
      state.unsavable = inputs.types[input]->name();
    } else {
      state.tables.push_back(heldTable(inputs, input));
    }
  }
}

void TimeOrder::process(Batch& batch, std::size_t input) {
  const auto owned = std::make_shared<Batch>(batch.type());
  owned->swap(batch);
  if (!run_) run_ = std::make_unique<Batch>(owned->type());
  auto mark = owned->marks.begin();
  for (std::size_t row = 0; row <= owned->size(); ++row) {
    for (; mark != owned->marks.end() && mark->row == row; ++mark) advance(mark->watermark);
    if (row == owned->size()) break;
    if (owned->times().empty() || owned->times()[row] < watermark_) {
      give(*owned, row, input);
    } else {
      held_.push({owned->times()[row], input, arrivals_++, owned, row});
    }
  }
  deliver();
}

void TimeOrder::finish() {
  if (!run_) return;
  advance(Timestamp::max());
  deliver();
}

void TimeOrder::save(TaskState& state) const {
  for (std::size_t input = 0; input < inputs_->types.size(); ++input) {
    const std::span<std::string> pieces = state.add(heldTable(*inputs_, input));
    const auto partitioner = inputs_->keys[input] ? inputs_->keys[input]->partitioner() : nullptr;
    for (const Held& held : held_.inAnyOrder()) {
      if (held.input != input) continue;
      Writer writer{pieces[partitioner ? partitioner->groupOf(held.batch->record(held.row)) : 0]};
      writer.writeSize(held.time.time_since_epoch().count());
      writer.writeSize(held.arrival);
      held.batch->encodeRecord(held.row, writer);
    }
  }
}

void TimeOrder::restore(const TaskState& state) {
  watermark_ = state.watermark;
  if (state.tables.empty()) return;
  run_ = std::make_unique<Batch>(*inputs_->types.front());
  for (std::size_t input = 0; input < inputs_->types.size(); ++input) {
    const TableSpec table = heldTable(*inputs_, input);
    const auto batch = std::make_shared<Batch>(*inputs_->types[input]);
    TableReader entries{state.find(table.name), table.value};
    while (Reader* reader = entries.next()) {
      const Timestamp time{Duration{reader->readSize()}};
      const std::uint64_t arrival = reader->readSize();
      batch->decodeRecord(*reader, time);
      held_.push({time, input, arrival, batch, batch->size() - 1});
      arrivals_ = std::max(arrivals_, arrival + 1);
    }
  }
}

void TimeOrder::advance(Timestamp watermark) {
  if (watermark <= watermark_) return;
  // A record at the watermark's own time may still be joined by others.
  for (; !held_.empty() && (held_.top().time < watermark || watermark == Timestamp::max());
       held_.pop()) {
    const Held& next = held_.top();
    run_->marks.push_back({run_->size(), next.time});
    give(*next.batch, next.row, next.input);
  }
  watermark_ = watermark;
  run_->marks.push_back({run_->size(), watermark});
}

void TimeOrder::give(Batch& from, std::size_t row, std::size_t input) {
  constexpr std::size_t longestRun = 1024;
  const std::size_t rows = run_->size();
  const bool sameKind = input == runInput_ && &from.type() == &run_->type() &&
                        (rows == 0 || run_->times().empty() == from.times().empty());
  if (!sameKind || rows == longestRun) deliver();
  if (!sameKind) run_ = std::make_unique<Batch>(from.type());
  runInput_ = input;
  run_->appendRow(from, row);
}

void TimeOrder::deliver() {
  if (!run_->empty()) target_->process(*run_, runInput_);
  run_->clear();
}

}  // namespace osprey::detail
