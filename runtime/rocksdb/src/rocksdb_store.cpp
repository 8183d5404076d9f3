// Keeps spilled state in RocksDB.
#include <fmt/format.h>
#include <rocksdb/cache.h>
#include <rocksdb/db.h>
#include <rocksdb/filter_policy.h>
#include <rocksdb/table.h>

#include <osprey/config/error.hpp>

#include "state/spill_store.hpp"

namespace osprey::detail {
namespace {

/// RocksDB's own log would only fill the folder. Its errors reach the job as statuses.
class NoLogger final : public rocksdb::Logger {
 public:
  using Logger::Logv;
  void Logv(const char* /*format*/, va_list /*arguments*/) override {}
};

rocksdb::Options optionsFor(std::size_t memory) {
  constexpr std::size_t leastMemory = 2U << 20U;
  constexpr std::size_t largestMemtable = 128U << 20U;
  memory = std::max(memory, leastMemory);
  const std::size_t memtable = std::min(memory / 4, largestMemtable);

  rocksdb::BlockBasedTableOptions table;
  table.block_cache = rocksdb::NewLRUCache(memory - (2 * memtable), -1, false, 0.9);
  table.filter_policy.reset(rocksdb::NewBloomFilterPolicy(10));
  // Indexes and filters count towards the memory. They are in small parts, so that a lookup reads
  // little even when they do not all fit.
  table.cache_index_and_filter_blocks = true;
  table.index_type = rocksdb::BlockBasedTableOptions::kTwoLevelIndexSearch;
  table.partition_filters = true;
  table.metadata_block_size = 16U << 10U;
  table.metadata_cache_options.partition_pinning = rocksdb::PinningTier::kFlushedAndSimilar;
  table.checksum = rocksdb::kXXH3;

  rocksdb::Options options;
  options.create_if_missing = true;
  options.info_log = std::make_shared<NoLogger>();
  options.table_factory.reset(rocksdb::NewBlockBasedTableFactory(table));
  options.write_buffer_size = memtable;
  options.memtable_prefix_bloom_size_ratio = 0.02;
  options.memtable_whole_key_filtering = true;
  options.compression = rocksdb::kNoCompression;
  options.level_compaction_dynamic_level_bytes = true;
  options.level0_file_num_compaction_trigger = 8;
  options.max_bytes_for_level_base = 16 * memtable;
  options.target_file_size_base = 4 * memtable;
  options.max_open_files = 256;
  options.avoid_flush_during_shutdown = true;
  options.stats_dump_period_sec = options.stats_persist_period_sec = 0;
  return options;
}

class RocksDbStore final : public SpillStore {
 public:
  RocksDbStore(std::string folder, std::size_t memory) : folder_{std::move(folder)} {
    withoutLog_.disableWAL = true;
#if ROCKSDB_MAJOR >= 10
    check(rocksdb::DB::Open(optionsFor(memory), folder_, &database_));
#else
    rocksdb::DB* opened = nullptr;
    check(rocksdb::DB::Open(optionsFor(memory), folder_, &opened));
    database_.reset(opened);
#endif
  }

  void write(const RowBuffer& rows) override {
    rocksdb::WriteBatch batch{rows.bytes()};
    // Sorted keys go into the memtable's skip list with fewer cache misses.
    rows.forEachSorted([&](const StateRow& row) {
      check(row.value.empty() ? batch.Delete(row.id) : batch.Put(row.id, row.value));
    });
    check(database_->Write(withoutLog_, &batch));
  }

  void eraseRange(std::string_view first, std::string_view end) override {
    check(database_->DeleteRange(withoutLog_, database_->DefaultColumnFamily(), first, end));
  }

  void get(std::span<const std::string_view> keys,
           const std::function<void(std::string_view, std::string_view)>& found) override {
    const std::vector<rocksdb::Slice> slices(keys.begin(), keys.end());
    std::vector<rocksdb::PinnableSlice> values(keys.size());
    std::vector<rocksdb::Status> statuses(keys.size());
    database_->MultiGet(rocksdb::ReadOptions{}, database_->DefaultColumnFamily(), keys.size(),
                        slices.data(), values.data(), statuses.data(), true);
    for (std::size_t i = 0; i < keys.size(); ++i) {
      if (statuses[i].IsNotFound()) continue;
      check(statuses[i]);
      found(keys[i], values[i].ToStringView());
    }
  }

  void scan(std::string_view first, std::string_view end,
            const std::function<bool(std::string_view, std::string_view)>& visit) override {
    const rocksdb::Slice bound = end;
    rocksdb::ReadOptions options;
    options.iterate_upper_bound = &bound;
    const std::unique_ptr<rocksdb::Iterator> rows{database_->NewIterator(options)};
    rows->Seek(first);
    while (rows->Valid() && visit(rows->key().ToStringView(), rows->value().ToStringView()))
      rows->Next();
    check(rows->status());
  }

 private:
  void check(const rocksdb::Status& status) const {
    if (status.ok()) return;
    throw Error{
        fmt::format("cannot keep state in '{}': {}. The folder is chosen by osprey.state.dir",
                    folder_, status.ToString())};
  }

  std::string folder_;
  rocksdb::WriteOptions withoutLog_;
  std::unique_ptr<rocksdb::DB> database_;
};

}  // namespace
}  // namespace osprey::detail

osprey::detail::SpillStore* ospreyOpenSpillStore(const std::string& folder, std::size_t memory) {
  return new osprey::detail::RocksDbStore{folder, memory};
}
