#include <osprey/detail/core/topology.hpp>
#include <osprey/detail/state/held_records.hpp>

#include "state/spill_space.hpp"

namespace osprey::detail {

std::string heldRowId(Timestamp time, std::uint64_t arrival, std::uint32_t writer) {
  std::string order;
  appendOrdered(order, time);
  appendOrdered(order, arrival);
  order.append(reinterpret_cast<const char*>(&writer), sizeof writer);
  return idPrefixOf(tableIdOf("held"), order);
}

void HeldRecords::write(Writer& entry, const Batch& batch, std::size_t row, std::uint64_t arrival) {
  entry.writeSize(timeAt(batch.times(), row).time_since_epoch().count());
  entry.writeSize(arrival);
  batch.encodeRecord(row, entry);
}

std::uint64_t HeldRecords::read(Reader& entry, Batch& batch) {
  const Timestamp time{Duration{entry.readSize()}};
  const std::uint64_t arrival = entry.readSize();
  batch.decodeRecord(entry, time);
  return arrival;
}

bool HeldRecords::isInRows() const { return inputs_->keys[input_] && table() < rowTables.size(); }

void declareHeldRecords(const Inputs& inputs, StateSpec& state) {
  for (std::size_t input = 0; inputs.inTimeOrder && input < inputs.types.size(); ++input)
    heldForTimeOrder(inputs, input).declare(state);
  if (inputs.heldForBroadcast) heldForBroadcast(inputs).declare(state);
}

void HeldRecords::declare(StateSpec& state) const {
  if (const RecordType& type = *inputs_->types[input_]; type.form == nullptr) {
    state.unsavable = type.name();
  } else {
    state.tables.push_back(spec());
  }
}

TableSpec HeldRecords::spec() const {
  const RecordType* type = inputs_->types[input_];
  const std::shared_ptr<const Key>& key = inputs_->keys[input_];
  TableSpec table{.name = name_,
                  .scope = Scope::Job,
                  .key = nullptr,
                  .value = &type->form(),
                  .leadingSizes = 2};
  if (!key) return table;
  table.scope = Scope::KeyGroup;
  table.key = &key->form();
  if (isInRows()) table.rowsOf = "held";
  table.groupOf = [type, key](Reader entry) {
    Batch one{*type};
    read(entry, one);
    return key->partitioner()->groupOf(one.record(0));
  };
  return table;
}

HeldRecords::Put HeldRecords::saver(TaskState& state) const {
  const std::shared_ptr<const Key>& key = inputs_->keys[input_];
  const std::shared_ptr<Partitioner> partitioner = key ? key->partitioner() : nullptr;
  return [pieces = state.add(spec()), partitioner](const Batch& batch, std::size_t row,
                                                   std::uint64_t arrival) {
    Writer writer{pieces[partitioner ? partitioner->groupOf(batch.record(row)) : 0]};
    write(writer, batch, row, arrival);
  };
}

std::vector<std::uint64_t> HeldRecords::restore(const TaskState& state, Batch& batch) const {
  std::vector<std::uint64_t> arrivals;
  TableReader entries{state.find(name_)};
  while (Reader* entry = entries.next()) arrivals.push_back(read(*entry, batch));
  return arrivals;
}

}  // namespace osprey::detail
