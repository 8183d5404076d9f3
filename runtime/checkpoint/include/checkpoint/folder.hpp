// The names in a checkpoint folder. docs/checkpoint_format.md has their meaning.
#pragma once

#include <cstdint>
#include <string>
#include <system_error>
#include <vector>

namespace osprey::detail {

/// It only reads, so it may be used while a job runs. Its calls throw `Error`.
class CheckpointFolder {
 public:
  // The kinds of file.
  static constexpr std::string_view checkpointFile = "checkpoint";
  static constexpr std::string_view savepointFile = "savepoint";
  static constexpr std::string_view latestMarker = "latest";
  static constexpr std::string_view finishedMarker = "finished";
  static constexpr std::string_view flinkRun = "flink";

  explicit CheckpointFolder(std::string path) : folder_{std::move(path)} {}

  [[nodiscard]] const std::string& folder() const { return folder_; }
  [[nodiscard]] std::string pathOf(std::string_view kind, std::uint64_t number) const;
  /// Returns the numbers of the files of this kind, highest first.
  [[nodiscard]] std::vector<std::uint64_t> numbersOf(std::string_view kind,
                                                     std::string_view suffix = {}) const;
  /// Throws if the checkpoints are those of a job on Flink, which cannot be inspected.
  void refuseFlink() const;

 protected:
  void check(std::error_code error) const;

 private:
  std::string folder_;
};

}  // namespace osprey::detail
