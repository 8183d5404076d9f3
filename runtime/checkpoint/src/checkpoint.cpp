#include "checkpoint/checkpoint.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <cstring>
#include <filesystem>
#include <fstream>

#include "checkpoint/folder.hpp"
#include "checkpoint/pack.hpp"
#include "state/run_folder.hpp"

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace osprey::detail {
namespace {

constexpr std::string_view magic = "OSPREYCP";
/// In place of a file's name, for a run that is within the checkpoint's own file.
constexpr std::string_view ownFile = ".";

/// The last bytes of a file.
struct Trailer {
  std::uint64_t embeddedBytes;
  std::uint64_t checksum;
};

// These lists define the format. Writing and reading share them, so the two cannot differ.
constexpr auto headOf(auto& file) {
  return std::tie(file.number, file.moment, file.taken, file.origin);
}
constexpr auto headOfOperator(auto& saved) {
  return std::tie(saved.name, saved.named, saved.kind, saved.settings, saved.feed);
}
constexpr auto headOfTask(auto& task) { return std::tie(task.finished, task.watermark); }
constexpr auto headOfTable(auto& table) {
  return std::tie(table.name, table.keyType, table.valueType);
}

/// `file.values(tuple)` writes or reads values, and `file.counted(vector)` the size of a vector.
void transferTask(auto& file, auto& task) {
  file.values(headOfTask(task));
  for (auto& table : file.counted(task.tables)) {
    file.values(headOfTable(table));
    for (auto& piece : file.counted(table.pieces)) file.values(std::tie(piece));
  }
  if (file.version == 1) return;
  for (auto& run : file.counted(task.runs)) {
    file.path(run.path);
    file.values(std::tie(run.offset, run.firstGroup, run.groupBytes, run.bytes));
  }
}

void transfer(auto& file, auto& checkpoint) {
  file.values(headOf(checkpoint));
  for (auto& saved : file.counted(checkpoint.operators)) {
    file.values(headOfOperator(saved));
    for (auto& task : file.counted(saved.tasks)) transferTask(file, task);
  }
}

struct BytesOut {
  void values(const auto& tuple) {
    std::apply([&](const auto&... each) { pack(writer, each...); }, tuple);
  }

  const auto& counted(const auto& vector) {
    writer.writeSize(vector.size());
    return vector;
  }

  /// Only the name is saved, so that the checkpoint folder can be moved.
  void path(const std::filesystem::path& whole) { pack(writer, whole.filename().string()); }

  static constexpr std::uint64_t version = checkpointVersion;
  Writer writer;
};

/// Streams to a file, to avoid a second copy of the state in memory. Throws `std::system_error`.
class FileOut {
 public:
  FileOut(const std::string& path, Disk& disk)
      : disk_{&disk}, file_{open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666)} {
    if (!file_) check(lastError());
    XXH3_64bits_reset(&hash_);
    out_.writer.writeSize(version);
    flush();
  }

  /// Call it before anything else is written. The run has checksums of its own.
  SortedRun embed(std::span<const SortedRun> runs) {
    SortedRun merged =
        writeRun([&](const VisitRow& visit) { mergeRuns(runs, visit); },
                 [this](std::string_view bytes) { check(disk_->write(file_.get(), bytes)); });
    merged.path = std::string{ownFile};
    merged.offset = magic.size() + 1 + embeddedBytes_;
    embeddedBytes_ += merged.size();
    return merged;
  }

  void values(const auto& tuple) {
    constexpr std::size_t maxBufferBytes = 1U << 18U;
    out_.values(tuple);
    if (buffer_.size() >= maxBufferBytes) flush();
  }

  const auto& counted(const auto& vector) { return out_.counted(vector); }
  void path(const std::string& whole) { out_.path(whole); }

  void finish() {
    buffer_.append(reinterpret_cast<const char*>(&embeddedBytes_), sizeof embeddedBytes_);
    flush();
    const XXH64_hash_t checksum = XXH3_64bits_digest(&hash_);
    check(disk_->write(file_.get(), {reinterpret_cast<const char*>(&checksum), sizeof checksum}));
    check(disk_->sync(file_.get()));
  }

  static void check(std::error_code error) {
    if (error) throw std::system_error{error};
  }

  static constexpr std::uint64_t version = checkpointVersion;

 private:
  void flush() {
    XXH3_64bits_update(&hash_, buffer_.data(), buffer_.size());
    check(disk_->write(file_.get(), buffer_));
    buffer_.clear();
  }

  XXH3_state_t hash_{};
  Disk* disk_;
  Descriptor file_;
  std::uint64_t embeddedBytes_ = 0;
  std::string buffer_{magic};
  BytesOut out_{Writer{buffer_}};
};

struct FileIn {
  void values(auto tuple) {
    std::apply([&](auto&... each) { unpack(reader, each...); }, tuple);
  }

  auto& counted(auto& vector) {
    vector.resize(Nesting{reader}.size());
    return vector;
  }

  void path(std::string& name) { unpack(reader, name); }

  Reader reader;
  std::uint64_t version;
};

template <class Saved, class Visit>
void forEachTask(Saved& checkpoint, Visit visit) {
  for (auto& saved : checkpoint.operators) std::ranges::for_each(saved.tasks, visit);
}

/// Returns the bytes of the file, without the runs that are embedded in it.
std::string readWithoutRuns(const std::string& path) {
  constexpr std::size_t headBytes = magic.size() + 1;
  std::error_code error;
  const std::uintmax_t size = std::filesystem::file_size(path, error);
  if (error || size < headBytes + sizeof(Trailer)) return readWholeFile(path);

  std::ifstream file{path, std::ios::binary};
  const auto append = [&](std::string bytes, std::uintmax_t from, std::size_t count) {
    bytes.resize(bytes.size() + count);
    file.seekg(static_cast<std::streamoff>(from));
    if (!file.read(&bytes[bytes.size() - count], static_cast<std::streamsize>(count)))
      throw Error{fmt::format("cannot read '{}': {}", path, lastError().message())};
    return bytes;
  };
  std::string head = append({}, 0, headBytes);
  Trailer trailer{};
  std::memcpy(&trailer, append({}, size - sizeof trailer, sizeof trailer).data(), sizeof trailer);
  const bool hasRuns =
      head.back() != 1 && trailer.embeddedBytes <= size - headBytes - sizeof trailer;
  const std::uintmax_t rest = headBytes + (hasRuns ? trailer.embeddedBytes : 0);
  return append(std::move(head), rest, size - rest);
}

}  // namespace

void appendTo(std::string& bytes, const Checkpoint& checkpoint) {
  BytesOut out{Writer{bytes}};
  transfer(out, checkpoint);
}

void appendTo(std::string& bytes, const TaskState& task) {
  BytesOut out{Writer{bytes}};
  transferTask(out, task);
}

void readFrom(const Reader& rest, Checkpoint& checkpoint, std::uint64_t version) {
  FileIn in{rest, version};
  transfer(in, checkpoint);
}

void readFrom(const Reader& rest, TaskState& task, std::uint64_t version) {
  FileIn in{rest, version};
  transferTask(in, task);
}

void writeCheckpoint(const Checkpoint& checkpoint, const std::string& path, Disk& disk, Runs runs) {
  const std::string temporary = path + std::string{temporarySuffix};
  try {
    FileOut file{temporary, disk};
    if (runs == Runs::Shared) {
      transfer(file, checkpoint);
    } else {
      Checkpoint whole = checkpoint;
      forEachTask(whole, [&](TaskState& task) {
        if (!task.runs.empty()) task.runs = {file.embed(task.runs)};
      });
      transfer(file, whole);
    }
    file.finish();
    FileOut::check(disk.rename(temporary, path));
    FileOut::check(disk.syncParentFolder(path));
  } catch (const std::system_error& error) {
    unlink(temporary.c_str());
    throw Error{fmt::format("cannot write '{}': {}", path, error.code().message())};
  } catch (const Error& error) {
    unlink(temporary.c_str());
    throw Error{fmt::format("cannot write '{}': {}", path, error.what())};
  }
}

Checkpoint readCheckpoint(const std::string& path) {
  if (std::error_code error; !std::filesystem::exists(path, error) && !error) {
    throw DamagedCheckpoint{fmt::format("'{}' is missing", path)};
  }
  const std::string contents = readWithoutRuns(path);
  Checkpoint checkpoint;
  checkpoint.path = path;
  if (!contents.starts_with(magic)) {
    throw DamagedCheckpoint{fmt::format("'{}' does not start as a checkpoint does", path)};
  }
  const std::string_view summed{contents.data(), contents.size() - sizeof checkpoint.checksum};
  std::memcpy(&checkpoint.checksum, &contents[summed.size()], sizeof checkpoint.checksum);
  if (summed.size() <= magic.size() || hashBytes(summed) != checkpoint.checksum) {
    throw DamagedCheckpoint{fmt::format("'{}' is damaged: its checksum is wrong", path)};
  }

  Reader reader{summed.substr(magic.size()), 1};
  const std::uint64_t version = reader.readSize();
  if (version < 1 || version > checkpointVersion) {
    throw Error{fmt::format("'{}' is of format version {}, and this release reads up to version {}",
                            path, version, checkpointVersion)};
  }
  readFrom(reader, checkpoint, version);

  const std::filesystem::path whole = std::filesystem::absolute(path);
  const std::filesystem::path shared = SharedFolder::pathIn(whole.parent_path());
  forEachTask(checkpoint, [&](TaskState& task) {
    for (SortedRun& run : task.runs) {
      if (!run.path.empty()) run.path = run.path == ownFile ? whole : shared / run.path;
    }
  });
  return checkpoint;
}

void verifyRuns(const Checkpoint& checkpoint) {
  const std::filesystem::path whole = std::filesystem::absolute(checkpoint.path);
  forEachTask(checkpoint, [&](const TaskState& task) {
    for (const SortedRun& run : task.runs) {
      try {
        verifyRun(run);
      } catch (const DamagedCheckpoint& damage) {
        if (run.path == whole) throw;
        std::error_code unknown;
        const bool isAlone =
            !std::filesystem::exists(whole.parent_path() / "osprey.lock", unknown) ||
            !whole.filename().string().starts_with(CheckpointFolder::checkpointFile);
        throw DamagedCheckpoint{fmt::format(
            "'{}' keeps its state in shared files, and {}{}", checkpoint.path, damage.what(),
            isAlone ? ". A checkpoint cannot be copied alone: copy its whole folder while the job "
                      "is stopped, or take a savepoint, which is one file"
                    : "")};
      }
    }
  });
}

std::set<std::string> filesOf(const Checkpoint& checkpoint) {
  std::set<std::string> paths;
  forEachTask(checkpoint, [&](const TaskState& task) {
    for (const SortedRun& run : task.runs) {
      if (!run.path.empty()) paths.insert(run.path);
    }
  });
  return paths;
}

}  // namespace osprey::detail
