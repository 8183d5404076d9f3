// Buffers an operator's records, and delivers them in time order as the watermark passes them.
#pragma once

#include <osprey/detail/core/late_records.hpp>
#include <osprey/detail/state/held_records.hpp>
#include <osprey/detail/state/state_store.hpp>
#include <osprey/detail/state/timer_wheel.hpp>

namespace osprey::detail {

/// Records of equal time are ordered by input, then by the input's tie-break, then by arrival. A
/// record with no time is delivered at once. So is a late record, unless late records fail the job.
/// The operator sees the watermark reach each record's time just before that record, so its timers
/// also fire in order. Only the task's thread may call it.
class TimeOrder final : private StateTable, private RowLoader {
 public:
  /// The arguments must outlive it.
  TimeOrder(Operator& target, const Inputs& inputs, const TaskContext& task, StateStore& store);

  void process(Batch& batch, std::size_t input);
  void finish();
  // These two are for the records of a broadcast. The store keeps those that have keys.
  void saveBroadcast(TaskState& state);
  void restoreBroadcast(const TaskState& state);

 private:
  struct Held {
    std::shared_ptr<Batch> batch;
    std::uint64_t arrival;
    std::uint32_t row;
    std::uint32_t writer;
    std::uint32_t savedBytes;  // the size of its row in the change log, or 0
    std::uint8_t input;
    std::uint8_t group;  // known once it has been in a row
  };

  [[nodiscard]] StateUsage usage() const override;
  void evict(double fraction) override;
  void save(bool all) override;
  void restore(const StateRow& row) override;

  /// Takes the batch's records, and counts their memory for as long as any of them is held.
  std::shared_ptr<Batch> share(Batch& batch);
  StateRow rowOf(Timestamp time, Held& held);
  void loadFirst();
  [[nodiscard]] std::optional<Timestamp> next() const;

  bool before(const Held& one, const Held& other);
  void advance(Timestamp watermark);
  void enqueue(Batch& from, std::size_t row, std::size_t input);
  void deliver();

  Operator* target_;
  const Inputs* inputs_;
  std::vector<TieBreak> tieBreaks_;
  /// For each input. Null if its records are not kept in rows.
  std::vector<std::unique_ptr<Partitioner>> partitioners_;
  LateRecords late_;
  std::size_t batchBytes_ = 0;
  TimerWheel<Held> held_;
  std::uint64_t arrivals_ = 0;
  std::uint32_t writer_;
  StateUsage onDisk_;
  std::string firstOnDisk_;  // an id, or empty
  Timestamp watermark_ = Timestamp::min();
  std::unique_ptr<Batch> pending_;  // records of one input that are about to be delivered
  std::size_t pendingInput_ = 0;
};

}  // namespace osprey::detail
