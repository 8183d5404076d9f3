// The spout of every file and socket source. The spout creates the typed records, and a
// `SourceReader` does the rest of the work with the record type erased.
#pragma once

#include <osprey/detail/dsl/pipeline.hpp>
#include <osprey/detail/kit/positions.hpp>
#include <osprey/detail/kit/precompiled_state.hpp>
#include <osprey/detail/kit/schema_of.hpp>
#include <osprey/detail/values/previous_times.hpp>
#include <osprey/dsl/parts.hpp>
#include <osprey/kit/options.hpp>

namespace osprey::detail {

/// Reads records of one type in one format. Only one thread may call it.
class Decoder {
 public:
  virtual ~Decoder() = default;
  /// Fills a default-constructed record. Returns false if the text holds no record, as an empty row
  /// does. Throws `DecodeError`.
  virtual bool decode(std::string_view text, void* record) = 0;

  /// Those of the split that is being read. The source keeps them with the split's position.
  PreviousTimes previousTimes;
};

/// Default-constructed records that lie one after another in memory.
struct RecordRange {
  char* first;
  std::size_t recordBytes;
  std::size_t count;
};

/// A `Collector` and its `Rejects`, with the record type erased.
class RecordOutput {
 public:
  /// Decodes `text` into a new record, and pushes that. Throws `DecodeError`.
  virtual void take(Decoder& decoder, std::string_view text) = 0;
  /// Has `fill` fill up to `most` new records in their batch, and returns how many it had.
  virtual std::size_t takeMany(std::size_t most, const std::function<void(RecordRange)>& fill) = 0;
  virtual void reject(BadRecord record) = 0;
  virtual void openSplits(std::span<const std::uint64_t> splits) = 0;
  virtual void enterSplit(std::uint64_t split) = 0;
  virtual void nameSplit(std::uint64_t split, std::string_view name) = 0;
  virtual void endSplit(std::uint64_t split) = 0;

 protected:
  ~RecordOutput() = default;
};

template <class T>
class TypedRecordOutput final : public RecordOutput {
 public:
  TypedRecordOutput(Collector<T>& out, Rejects& rejects) : out_{&out}, rejects_{&rejects} {}

  void take(Decoder& decoder, std::string_view text) override {
    if (T record{}; decoder.decode(text, &record)) out_->push(std::move(record));
  }
  std::size_t takeMany(std::size_t most, const std::function<void(RecordRange)>& fill) override {
    return Access::outlet(*out_).template fillAtOnce<T>(most, [&](std::span<T> slots) {
      for (T& slot : slots) ::new (std::addressof(slot)) T{};
      try {
        fill({reinterpret_cast<char*>(slots.data()), sizeof(T), slots.size()});
      } catch (...) {
        std::ranges::destroy(slots);
        throw;
      }
      return heapBytesOfElements(slots);
    });
  }
  void reject(BadRecord record) override { rejects_->push(std::move(record)); }
  void openSplits(std::span<const std::uint64_t> splits) override { out_->openSplits(splits); }
  void enterSplit(std::uint64_t split) override { out_->enterSplit(split); }
  void nameSplit(std::uint64_t split, std::string_view name) override {
    out_->nameSplit(split, name);
  }
  void endSplit(std::uint64_t split) override { out_->endSplit(split); }

 private:
  Collector<T>* out_;
  Rejects* rejects_;
};

/// Reads one task's share of a source, on that task's thread. Its members work as a spout's do.
class SourceReader {
 public:
  virtual ~SourceReader() = default;
  virtual Poll next(RecordOutput& output) = 0;
  [[nodiscard]] virtual int waitOn() const = 0;
  /// Is called when the job stops. Returns false if nothing more is to be read.
  virtual bool drain() { return false; }
  virtual void skipToPresent() {}
};

/// Makes the reader of each task of a source. The tasks share it, so any thread may call it.
class SourceFactory {
 public:
  virtual ~SourceFactory() = default;
  /// Is called before the other members. Throws `UsageError` if an option is wrong.
  virtual void configure(Configurer& configurer) = 0;
  /// Works as a spout's `shareOut` does. The default is for a source that cannot go back to a
  /// position, and returns no states.
  virtual std::vector<SourceState> shareOut(std::vector<SourceState> saved, const TaskContext& job);
  /// The reader continues from `state` and keeps it up to date, so `state` must outlive the reader.
  virtual std::unique_ptr<SourceReader> open(const TaskContext& task, SourceState& state) = 0;
};

/// The members of the spout that do not depend on the record type. They are compiled once in the
/// library, and not in each program.
class AnySourceSpout {
 public:
  SourceState state;

  explicit AnySourceSpout(std::shared_ptr<SourceFactory> factory);
  AnySourceSpout(const AnySourceSpout& other);
  AnySourceSpout(AnySourceSpout&& other) noexcept;
  AnySourceSpout& operator=(const AnySourceSpout& other);
  AnySourceSpout& operator=(AnySourceSpout&& other) noexcept;
  ~AnySourceSpout();

  void configure(Configurer& configurer) const;
  std::vector<SourceState> shareOut(std::vector<SourceState> saved, const TaskContext& job) const;
  void setup(const TaskContext& task);
  void skipToPresent();
  [[nodiscard]] int waitOn() const;
  void drain();
  void teardown();

 protected:
  Poll read(RecordOutput& output) { return stopped_ ? Poll::Done : reader_->next(output); }

 private:
  std::shared_ptr<SourceFactory> factory_;
  std::shared_ptr<SourceReader> reader_;  // made by `setup`, so each task has its own
  bool stopped_ = false;
};

template <class T>
class SourceSpout : public AnySourceSpout {
 public:
  using Output = T;
  using AnySourceSpout::AnySourceSpout;

  Poll next(Collector<T>& out, Rejects& rejects) {
    TypedRecordOutput<T> output{out, rejects};
    return read(output);
  }
};

extern template struct PrecompiledPartState<AnySourceSpout>;

template <class T>
struct PartState<SourceSpout<T>> : PrecompiledPartState<AnySourceSpout> {};

}  // namespace osprey::detail
