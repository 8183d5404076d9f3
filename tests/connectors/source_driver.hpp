// Stands where the engine would, so that a file source can be ended at any point and started again.
#pragma once

#include <osprey/detail/core/disk.hpp>
#include <osprey/detail/core/event.hpp>
#include <osprey/detail/core/kept_connections.hpp>
#include <set>

#include "connectors/jobs.hpp"

namespace test {

template <class T>
class SourceDriver final : osprey::detail::RecordOutput, osprey::detail::JobState {
  using SourceState = osprey::detail::SourceState;

 public:
  explicit SourceDriver(osprey::detail::ReadOptions given) : options{std::move(given)} {}

  osprey::detail::ReadOptions options;
  std::vector<T> records;
  std::vector<std::uint64_t> badLines;
  std::set<std::uint64_t> openSplitsNow;

  /// What each task starts with.
  std::vector<SourceState> shareOut(std::vector<SourceState> saved, std::size_t tasks) {
    return origin()->shareOut(std::move(saved), {"read", 0, tasks, config_, *this});
  }

  /// Starts afresh from `state`, as another process would.
  void open(SourceState& state) {
    close();
    origin_ = origin();
    reading_ = origin_->open({"read", 0, 1, config_, *this}, state);
  }

  void close() { reading_.reset(); }
  [[nodiscard]] bool isOpen() const { return reading_ != nullptr; }
  osprey::Poll next() { return reading_->next(*this); }

  /// As a job does that is told to stop.
  void drain() {
    for (bool more = reading_->drain(); more;) more = next() != osprey::Poll::Done;
  }

  /// The test's time-out ends a wait for records that never come.
  void readUntil(std::size_t count) {
    while (records.size() < count) {
      if (next() == osprey::Poll::Idle) osprey::detail::waitReadable({reading_->waitOn()}, 1s);
    }
    while (next() == osprey::Poll::More) {
    }
  }

 private:
  auto origin() { return fileSourceFactory(options, osprey::detail::schemaOf<T>()); }

  void take(osprey::detail::Decoder& decoder, std::string_view text) override {
    if (T record; decoder.decode(text, &record)) records.push_back(std::move(record));
  }
  std::size_t takeMany(std::size_t /*most*/,
                       const std::function<void(osprey::detail::RecordRange)>& fill) override {
    T record{};
    fill({reinterpret_cast<char*>(&record), sizeof record, 1});
    records.push_back(std::move(record));
    return 1;
  }
  void reject(osprey::BadRecord record) override { badLines.push_back(record.line); }
  void openSplits(std::span<const std::uint64_t> splits) override {
    openSplitsNow.insert(splits.begin(), splits.end());
  }
  void enterSplit(std::uint64_t /*split*/) override {}
  void nameSplit(std::uint64_t /*split*/, std::string_view /*name*/) override {}
  void endSplit(std::uint64_t split) override { openSplitsNow.erase(split); }
  [[nodiscard]] bool stopping() const override { return false; }
  [[nodiscard]] bool failed() const override { return false; }
  void stop() override {}
  [[nodiscard]] osprey::Guarantee guarantee() const override {
    return osprey::Guarantee::ExactlyOnce;
  }
  osprey::detail::Disk& disk() override { return disk_; }
  osprey::detail::KeptConnections* keptConnections() override { return &kept_; }

  osprey::Config config_;
  osprey::detail::Disk disk_;
  osprey::detail::KeptConnections kept_;
  std::shared_ptr<osprey::detail::SourceFactory> origin_;
  std::unique_ptr<osprey::detail::SourceReader> reading_;
};

}  // namespace test
