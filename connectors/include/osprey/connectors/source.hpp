// The spout of every file and socket source. It makes the records, and a `Reading` does the rest.
#pragma once

#include <osprey/connectors/options.hpp>
#include <osprey/connectors/schema_of.hpp>
#include <osprey/dsl/parts.hpp>

namespace osprey::detail {

/// A place between two records, counted in the text that is left after gzip and `encoding`.
struct Position {
  std::uint64_t offset = 0;
  std::uint64_t line = 1;
  /// Within a line that is too long, whose rest is to be passed over.
  bool skipping = false;
};

/// The task has given all its records of this file that come before `position`.
struct SplitPosition {
  std::string path{};
  Position position{};
  /// These tell a followed file from the next one of its name.
  std::pair<std::uint64_t, std::uint64_t> deviceAndInode{};
  std::string firstBytes{};
  std::uint64_t bytesRead = 0;
};

using Positions = std::map<std::uint64_t, SplitPosition>;

class Decoder {
 public:
  virtual ~Decoder() = default;
  /// Fills a fresh record. False if the text holds none, as an empty row does. Throws `Flaw`.
  virtual bool decode(std::string_view text, void* record) = 0;
};

/// A `Collector` and its `Rejects`, with the record type erased.
class Intake {
 public:
  virtual void take(Decoder& decoder, std::string_view text) = 0;
  virtual void reject(BadRecord record) = 0;
  virtual void openSplits(std::span<const std::uint64_t> splits) = 0;
  virtual void enterSplit(std::uint64_t split) = 0;
  virtual void endSplit(std::uint64_t split) = 0;

 protected:
  ~Intake() = default;
};

/// One task's share of a source. Its members are those of a spout.
class Reading {
 public:
  virtual ~Reading() = default;
  virtual Poll next(Intake& intake) = 0;
  [[nodiscard]] virtual int waitOn() const = 0;
  /// False if nothing is to be read after a stop.
  virtual bool drain() { return false; }
};

/// What the tasks of a source share. Any thread may call it.
class Origin {
 public:
  virtual ~Origin() = default;
  /// Comes first. Throws `UsageError` if an option is wrong.
  virtual void configure(Configurer& configurer) = 0;
  /// Goes on from `positions` and keeps them up to date, so they must outlive the reading.
  virtual std::unique_ptr<Reading> open(const TaskContext& task, Positions& positions) = 0;
};

template <class T>
class SourceSpout {
 public:
  using Output = T;
  Positions state;

  explicit SourceSpout(std::shared_ptr<Origin> origin) : origin_{std::move(origin)} {}

  void configure(Configurer& configurer) const { origin_->configure(configurer); }
  void setup(const TaskContext& task) { reading_ = origin_->open(task, state); }
  void teardown() { reading_.reset(); }

  Poll next(Collector<T>& out, Rejects& rejects) {
    Typed intake{out, rejects};
    return stopped_ ? Poll::Done : reading_->next(intake);
  }

  [[nodiscard]] int waitOn() const { return reading_->waitOn(); }
  void drain() { stopped_ = !reading_->drain(); }

 private:
  class Typed final : public Intake {
   public:
    Typed(Collector<T>& out, Rejects& rejects) : out_{&out}, rejects_{&rejects} {}

    void take(Decoder& decoder, std::string_view text) override {
      if (T record{}; decoder.decode(text, &record)) out_->push(std::move(record));
    }
    void reject(BadRecord record) override { rejects_->push(std::move(record)); }
    void openSplits(std::span<const std::uint64_t> splits) override { out_->openSplits(splits); }
    void enterSplit(std::uint64_t split) override { out_->enterSplit(split); }
    void endSplit(std::uint64_t split) override { out_->endSplit(split); }

   private:
    Collector<T>* out_;
    Rejects* rejects_;
  };

  std::shared_ptr<Origin> origin_;
  std::shared_ptr<Reading> reading_;  // made by `setup`, so each task has its own
  bool stopped_ = false;
};

}  // namespace osprey::detail
