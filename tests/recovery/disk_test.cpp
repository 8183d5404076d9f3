// A job on a disk that fills up, loses what was not synced, or damages what was.
#include <fcntl.h>
#include <sys/stat.h>

#include <fstream>
#include <random>

#include "dsl/src/pipeline.hpp"
#include "recovery/runs.hpp"

namespace disk_test {

namespace fs = std::filesystem;
using osprey::detail::Descriptor;
using osprey::detail::Disk;
using test::Strings;

std::string contentsOf(int descriptor) {
  std::ifstream file{"/proc/self/fd/" + std::to_string(descriptor)};
  return {std::istreambuf_iterator{file}, {}};
}

/// The real disk, until it has had so many calls. Then it is full. It also keeps what would outlast
/// a power cut: the bytes of each file and the names in each folder, as they were last synced.
class FailingDisk final : public Disk {
 public:
  FailingDisk(const std::string& root, std::int64_t calls) : root_{root}, calls_{calls} {
    keep(root);
    for (const auto& entry : fs::recursive_directory_iterator{root}) keep(entry.path());
  }

  std::error_code write(int descriptor, std::string_view bytes) override {
    const std::scoped_lock lock{mutex_};
    if (!failed()) return Disk::write(descriptor, bytes);
    const std::error_code error = Disk::write(descriptor, bytes.substr(0, bytes.size() / 2));
    return error ? error : full;
  }

  std::error_code sync(int descriptor) override {
    const std::scoped_lock lock{mutex_};
    if (failed()) return full;
    keep(fs::read_symlink("/proc/self/fd/" + std::to_string(descriptor)));
    return {};
  }

  std::error_code rename(const std::string& from, const std::string& to) override {
    const std::scoped_lock lock{mutex_};
    return failed() ? full : Disk::rename(from, to);
  }

  /// A folder may also have had its names written out unasked, ahead of the bytes of its files.
  void cutPower(std::mt19937& random) {
    for (const auto& entry : fs::directory_iterator{root_}) {
      if (entry.is_directory() && random() % 3 == 0) keep(entry.path());
    }
    const ino_t root = pin(root_);
    for (const fs::path& path : std::vector<fs::path>(fs::directory_iterator{root_}, {}))
      fs::remove_all(path);
    rebuild(root_, root);
  }

 private:
  struct Inode {
    Descriptor pinned;  // so that its number is not used again
    bool folder;
    std::string bytes{};
    std::map<std::string, ino_t> names{};
  };

  bool failed() { return --calls_ < 0; }

  ino_t pin(const fs::path& path) {
    Descriptor file{open(path.c_str(), O_RDONLY | O_CLOEXEC)};
    struct stat status{};
    if (fstat(file.get(), &status) != 0) return 0;  // another task has just removed it
    inodes_.try_emplace(status.st_ino, Inode{std::move(file), S_ISDIR(status.st_mode)});
    return status.st_ino;
  }

  void keep(const fs::path& path) {
    Inode& inode = inodes_.at(pin(path));
    if (!inode.folder) return void(inode.bytes = contentsOf(inode.pinned.get()));
    inode.names.clear();
    for (const auto& entry : fs::directory_iterator{path}) {
      if (const ino_t number = pin(entry.path())) inode.names[entry.path().filename()] = number;
    }
  }

  void rebuild(const fs::path& path, ino_t number) const {
    const Inode& inode = inodes_.at(number);
    if (!inode.folder) return void(std::ofstream{path} << inode.bytes);
    fs::create_directory(path);
    for (const auto& [name, inner] : inode.names) rebuild(path / name, inner);
  }

  static inline const std::error_code full = make_error_code(std::errc::no_space_on_device);
  fs::path root_;
  std::mutex mutex_;  // guards the rest
  std::int64_t calls_;
  std::map<ino_t, Inode> inodes_;
};

/// Three runs, of which the first two are suspended.
struct Job : test::Runs {
  Strings words{"a", "b", "a", "c", "a", "b"};
  Strings wanted{"a1", "a2", "a3", "b1", "b2", "c1"};

  bool toFolder = true;

  /// With long keys and a small budget, the state is in shared files, and partly on disk.
  void outgrowMemory(const std::string& spillFolder) {
    for (Strings* lines : {&words, &wanted}) {
      for (std::string& line : *lines) line.insert(0, 600, '_');
    }
    config.set("osprey.state.memory", "1KB").set("osprey.state.dir", spillFolder);
    config.set("osprey.checkpoint.keep", 1);
  }

  void run(std::ptrdiff_t part, std::shared_ptr<Disk> disk = std::make_shared<Disk>()) const {
    const auto pipeline = std::make_shared<osprey::detail::Pipeline>();
    pipeline->disk = std::move(disk);
    pipeline->config = config;
    osprey::Environment env{pipeline};
    const test::Text lines = test::numbered(
        env.from(test::Words{{words.begin(), words.begin() + (2 * part)}, part == 3}));
    lines.to(osprey::writeLines(path("out")));
    if (toFolder) lines.to(osprey::writeLines(path("parts/")));
    env.execute();
  }

  void checkWhole() const {
    CHECK(test::linesOf(read("out")) == wanted);
    if (toFolder) CHECK(parts("parts") == wanted);
  }
};

TEST_CASE(
    "a disk that fills up at any call fails the job clearly, and a power cut then loses nothing") {
  std::mt19937 random{1};  // NOLINT(*-random-generator-seed)
  unsigned calls = 0;
  const test::Folder spillFolder;
  bool isLarge = false;
  SUBCASE("with a small state") {}
  SUBCASE("with a large state") { isLarge = true; }
  for (bool failed = true; std::exchange(failed, false); calls += test::stride()) {
    CAPTURE(calls);
    for (const bool cut : {false, true}) {
      Job job;
      if (isLarge) job.outgrowMemory(spillFolder.path());
      job.config.set("osprey.parallelism", 1 + (random() % 2));
      const auto disk = std::make_shared<FailingDisk>(job.path(), calls);
      try {
        for (const int part : {1, 2, 3}) job.run(part, disk);
      } catch (const osprey::Error& error) {
        failed = true;
        CHECK(test::contains(error.what(), "No space left on device"));
        CHECK(test::contains(error.what(), job.path()));
      }
      if (cut) disk->cutPower(random);
      job.config.set("osprey.parallelism", 1 + (random() % 2));
      job.run(3);
      job.checkWhole();
    }
  }
  CHECK(calls > 50);
}

TEST_CASE("a checkpoint that is cut short anywhere is never trusted") {
  Job job;
  job.run(1);
  job.run(2);
  const std::string newest = job.checkpoints().front();
  const std::string whole = job.read(newest);
  // The parts that it committed are in the way of an older one, so nothing changes between tries.
  for (std::size_t size = 0; size < whole.size(); size += test::stride()) {
    job.write(newest, whole.substr(0, size));
    CHECK_REFUSED(job.run(3), "was committed later");
  }
  job.write(newest, whole);
  job.run(3);
  job.checkWhole();
}

TEST_CASE("a job falls back to an older checkpoint, and says so, if its output allows that") {
  Job job;
  job.toFolder = false;
  job.run(1);
  job.run(2);
  const std::string newest = job.checkpoints().front();
  std::string bytes = job.read(newest);
  SUBCASE("zeroed") { job.write(newest, std::string(bytes.size(), '\0')); }
  SUBCASE("with one bit changed") {
    ++bytes[bytes.size() / 2];
    job.write(newest, bytes);
  }
  SUBCASE("missing") { fs::remove(job.path(newest)); }
  job.run(3);
  job.checkWhole();
  const std::string said = job.errors.text();
  CHECK((test::contains(said, newest) && test::contains(said, "so an older checkpoint is used")));
}

TEST_CASE("with no whole checkpoint, or one of a later format, a job does not start afresh") {
  Job job;
  job.run(1);
  std::string later = "OSPREYCP\3";
  osprey::Writer{later}.write(osprey::detail::hashBytes(later));
  job.write(job.checkpoints().front(), later);
  CHECK_REFUSED(job.run(3), "is of format version 3, and this release reads up to version 2");
  for (const std::string& name : job.checkpoints()) fs::remove(job.path(name));
  CHECK_REFUSED(job.run(3), "is missing, and there is no older checkpoint");
  job.config.set("osprey.checkpoint.savepoint", job.path("out"));
  CHECK_REFUSED(job.run(3), "does not start as a checkpoint does");
  job.config.set("osprey.checkpoint.dir", job.path("out"));
  CHECK_REFUSED(job.run(3), "cannot use the checkpoint folder");
}

}  // namespace disk_test
