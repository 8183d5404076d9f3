// Keeps the latest result of each key, or of each key and window, in a table.
#pragma once

#include <osprey/dsl/changelog.hpp>
#include <osprey/tables/stored_table.hpp>

namespace osprey {

namespace detail {

/// The part of the sink that does not depend on the record type. It keeps only the last change of
/// each key. A commit is idempotent, so the sink need not record that it was made.
class AnyTableSink {
 public:
  AnyTableSink(StoredTable written, bool eager) : table{std::move(written)}, eager_{eager} {}

  void configure(Configurer& configurer);
  void setup(const TaskContext& task);
  void flush();
  Changes prepare() { return std::exchange(changes, {}); }
  void commit(const Changes& prepared) const { table.apply(prepared); }

 protected:
  StoredTable table;
  Changes changes;

 private:
  bool eager_;  // it does not wait for a checkpoint
};

template <class T>
struct TableSinkOf {
  static_assert(never<T>,
                "osprey: writeTable needs a stream of KeyValue or Pane, as count, reduce and "
                "aggregate give; map any other record to osprey::KeyValue{key, value}");

  TableSinkOf(const std::string& /*name*/, bool /*eager*/,
              const std::optional<TableFields>& /*fields*/) {}
  static void write(const T& /*record*/) {}
};

template <class K, class V>
struct TableSinkOf<KeyValue<K, V>> : AnyTableSink {
  TableSinkOf(std::string name, bool eager, std::optional<TableFields> fields)
      : AnyTableSink{
            {std::move(name), writtenColumnOf<K>(), writtenColumnOf<V>(), std::move(fields)},
            eager} {}

  void write(const KeyValue<K, V>& entry) { table.addChange(changes, &entry.key, &entry.value); }
};

template <class K, class V>
struct TableSinkOf<Upsert<K, V>> : TableSinkOf<KeyValue<K, V>> {
  using TableSinkOf<KeyValue<K, V>>::TableSinkOf;

  void write(const Upsert<K, V>& change) {
    this->table.addChange(this->changes, &change.key, change.value ? &*change.value : nullptr);
  }
};

template <class K, class R>
struct TableSinkOf<Pane<K, R>> : AnyTableSink {
  TableSinkOf(std::string name, bool eager, std::optional<TableFields> fields)
      : AnyTableSink{{std::move(name), writtenColumnOf<PaneKey<K>>(), writtenColumnOf<R>(),
                      std::move(fields)},
                     eager} {}

  void configure(Configurer& configurer) {
    AnyTableSink::configure(configurer);
    configurer.storesPanes();
  }

  void write(Pane<K, R> pane) {
    const PaneKey<K> key{std::move(pane.key), pane.window};
    table.addChange(changes, &key, pane.retraction ? nullptr : &pane.value);
  }
};

}  // namespace detail

/// A sink that writes a table. Make one with `writeTable`, and pass it to `StreamProducer::to`.
class TableSink {
 public:
  /// `Changelog::to` accepts it.
  static constexpr bool takesUpserts = true;

  /// Makes a sink for the table that is called `name`, as `writeTable` does. Only the built-in
  /// plugins give `fields`.
  explicit TableSink(std::string name, std::optional<detail::TableFields> fields = {})
      : name_{std::move(name)}, fields_{std::move(fields)} {}

  /// Returns a sink that writes results as they come, and not at the next checkpoint. After a
  /// failure, the table may show an older value again during the replay.
  [[nodiscard]] TableSink atLeastOnce(bool eager = true) const {
    TableSink changed = *this;
    changed.eager_ = eager;
    return changed;
  }

  /// Returns the sink for records of type `T`. `StreamProducer::to` calls this.
  template <class T>
  [[nodiscard]] detail::TableSinkOf<T> sink() const {
    return {name_, eager_, fields_};
  }

 private:
  std::string name_;
  std::optional<detail::TableFields> fields_;
  bool eager_ = false;
};

/// Returns a sink that keeps the latest value of each key in the table `name`. It needs a
/// `Changelog`, or a stream of `KeyValue` or `Pane`. A wrong name or setting refuses the job with
/// `UsageError`.
[[nodiscard]] inline TableSink writeTable(std::string name) { return TableSink{std::move(name)}; }

}  // namespace osprey
