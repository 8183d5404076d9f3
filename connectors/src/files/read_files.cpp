#include <fcntl.h>
#include <unistd.h>

#include <osprey/connectors/read_files.hpp>

#include "files/file_set.hpp"
#include "files/follower.hpp"
#include "read_options.hpp"

namespace osprey::detail {
namespace {

class FileOrigin final : public Origin {
 public:
  explicit FileOrigin(Decoding decoding) : decoding_{std::move(decoding)} {}

  void configure(Configurer& configurer) override {
    ReadOptions& options = decoding_.options;
    settleOptions(options, configurer.config());
    if (options.encoding) checkEncoding(*options.encoding);
    configurer.splittable().kind(options.format == Format::Text  ? "ReadLinesProducer"
                                 : options.format == Format::Csv ? "ReadCsvProducer"
                                                                 : "ReadJsonLinesProducer");
    if (options.skipsBadRecords.value_or(false)) configurer.skipBadRecords();
    if (options.follows)
      configurer.endless().single("it follows files; call shuffle() to spread what comes next");
    for (const std::string& path : options.paths) {
      if (path != standardStream) {
        configurer.reads(path);
        continue;
      }
      // Later, one of the job's own descriptors would have taken its number.
      if (fcntl(STDIN_FILENO, F_GETFD) < 0) refuseToRead(path, "it is closed");
      configurer.single("stdin is read in order; call shuffle() to spread what follows");
    }
  }

  std::unique_ptr<Reading> open(const TaskContext& task, Positions& positions) override {
    if (decoding_.options.follows && !isOnePipe()) return followFiles(decoding_, positions);
    const std::scoped_lock lock{mutex_};
    if (!files_) files_ = std::make_unique<FileSet>(decoding_);
    return readBlocks(*files_, task, positions);
  }

 private:
  /// A pipe is followed by nature, until its writer closes it.
  [[nodiscard]] bool isOnePipe() const {
    if (decoding_.options.paths.size() > 1) return false;
    const std::vector<InputFile> files = filesAt(decoding_.options.paths[0]);
    return files.size() == 1 && !files[0].regular;
  }

  Decoding decoding_;
  std::mutex mutex_;
  std::unique_ptr<FileSet> files_;  // listed once, so that the tasks agree on who reads what
};

}  // namespace

std::shared_ptr<Origin> fileOrigin(const ReadOptions& options, const Schema& schema) {
  if (options.paths.empty() || std::ranges::any_of(options.paths, &std::string::empty)) {
    throw UsageError{"no input: give a file, a glob, a folder, or - for stdin"};
  }
  if (options.fromEnd && !options.follows) throw UsageError{"fromEnd needs follow"};

  return std::make_shared<FileOrigin>(Decoding{options, &schema});
}

}  // namespace osprey::detail
