// The folders that hold files of keyed state.
#pragma once

#include <mutex>
#include <osprey/detail/core/disk.hpp>
#include <vector>

namespace osprey::detail {

/// A folder that is created when it is first needed. Thread-safe. Its calls throw `Error`.
class RunFolder {
 public:
  RunFolder() = default;
  RunFolder(const RunFolder&) = delete;
  RunFolder& operator=(const RunFolder&) = delete;
  virtual ~RunFolder() = default;

  /// Returns the absolute path of a file that no process has used or will use.
  [[nodiscard]] std::string newPath();
  /// Whether `newPath` could have given a file this name.
  static bool isNameOfRun(std::string_view name);
  /// Whether the file is in this folder.
  [[nodiscard]] bool has(const std::string& path) const;
  /// Makes these files of the folder survive a crash, if the folder does.
  virtual void sync(const std::vector<std::string>& /*paths*/) {}
  [[nodiscard]] virtual Disk& disk() = 0;

 protected:
  std::string path_;

 private:
  /// Creates the folder, and sets `path_` if that is not known yet.
  virtual void create() = 0;

  mutable std::mutex mutex_;
  bool created_ = false;
};

/// The folder `shared` within a checkpoint folder, whose files the checkpoints refer to.
class SharedFolder final : public RunFolder {
 public:
  /// `disk` must outlive it.
  SharedFolder(const std::string& checkpointFolder, Disk& disk);

  static std::string pathIn(const std::string& checkpointFolder);

  void sync(const std::vector<std::string>& paths) override;
  [[nodiscard]] Disk& disk() override { return *disk_; }

 private:
  void create() override;

  Disk* disk_;
};

/// A private folder that is removed with this object. It is locked, so that another process can
/// tell when its owner has been killed, and remove it then.
class ScratchFolder final : public RunFolder {
 public:
  /// An empty `parent` stands for the system's temporary folder.
  explicit ScratchFolder(const std::string& parent);
  ~ScratchFolder() override;

  /// Removes the scratch folders in `parent` whose owners have gone. It ignores errors.
  static void removeAbandoned(const std::string& parent);

  [[nodiscard]] Disk& disk() override { return disk_; }

 private:
  void create() override;

  std::string parent_;
  Descriptor lock_;
  Disk disk_;
};

}  // namespace osprey::detail
