#include <fcntl.h>
#include <fmt/format.h>
#include <re2/re2.h>
#include <unistd.h>

#include <filesystem>
#include <osprey/connectors/read_files.hpp>
#include <osprey/detail/kit/read_options.hpp>

#include "block_reader.hpp"
#include "files/file_shares.hpp"
#include "files/listing.hpp"
#include "follow/follower.hpp"

namespace osprey::detail {
namespace {

/// Whether all of the input exists before it is read. That is false for a pipe.
bool isStored(const std::string& path) {
  std::error_code missing;
  return path == standardStream ? describeFile(path, STDIN_FILENO).regular
                                : !std::filesystem::is_other(path, missing);
}

std::uint64_t countTextBlocks(const ReadOptions& options, const InputFile& file) {
  // The meaning of a local time may depend on the time before it.
  const bool staysWhole = isCompressed(file.path) || options.encoding ||
                          (options.timeZone && options.format != Format::Text);
  return file.size == 0 || staysWhole ? 1 : ((file.size - 1) / FileShare::blockBytes) + 1;
}

std::function<bool(std::string_view)> recordStartTest(const std::string& pattern, bool anyBytes) {
  RE2::Options options{anyBytes ? RE2::Latin1 : RE2::DefaultOptions};
  options.set_log_errors(false);
  const auto compiled = std::make_shared<const RE2>(pattern, options);
  if (!compiled->ok())
    throw UsageError{"recordsStartWith is not a regular expression that RE2 knows: " +
                     compiled->error()};
  return [compiled](std::string_view line) {
    return compiled->Match({line.data(), line.size()}, 0, line.size(), RE2::ANCHOR_START, nullptr,
                           0);
  };
}

class FileSourceFactory final : public SourceFactory {
 public:
  explicit FileSourceFactory(ReadSpec decoding) : decoding_{std::move(decoding)} {}

  void configure(Configurer& configurer) override {
    ReadOptions& options = decoding_.options;
    configureDecoding(options, configurer);
    if (options.encoding) checkEncoding(*options.encoding);
    if (options.recordStart)
      decoding_.startsRecord = recordStartTest(*options.recordStart, options.anyBytes);
    configurer.splittable().kind(options.format == Format::Text  ? "ReadLinesProducer"
                                 : options.format == Format::Csv ? "ReadCsvProducer"
                                                                 : "ReadJsonLinesProducer");
    if (options.follows)
      configurer.endless().single("it follows files; call shuffle() to spread what comes next");
    configurer.canSkipToPresent(options.follows)
        .detectsChanges(std::bind_front(changeSince, options.paths));
    for (const std::string& path : options.paths) {
      if (std::error_code missing;
          path == standardStream || std::filesystem::is_other(path, missing)) {
        const std::string name = path == standardStream ? "stdin" : '\'' + path + '\'';
        configurer.inLauncher().promises(Guarantee::AtMostOnce, name + " cannot be read again");
        configurer.keepsConnection();
      }
      if (path != standardStream) {
        configurer.reads(path);
        continue;
      }
      // This is checked now, because later one of the job's own descriptors may have taken stdin's
      // number.
      if (fcntl(STDIN_FILENO, F_GETFD) < 0) refuseToRead(path, "it is closed");
      configurer.single("stdin is read in order; call shuffle() to spread what follows");
    }
    if (std::ranges::all_of(options.paths, isStored)) configurer.bounded();
  }

  std::vector<SourceState> shareOut(std::vector<SourceState> saved,
                                    const TaskContext& job) override {
    if (!decoding_.options.follows || isOnePipe())
      return shareFiles(decoding_.options, std::move(saved), job,
                        std::bind_front(countTextBlocks, decoding_.options));
    if (saved.empty()) return saved;
    if (!saved.front().follows) throw Error{"it read its files to their end, and now follows them"};
    if (hasFinished(job)) refuseNewLines(decoding_.options, saved.front());
    return saved;
  }

  std::unique_ptr<SourceReader> open(const TaskContext& task, SourceState& state) override {
    std::call_once(opened_, [&] { decoding_.options.usedFields = dataflowOf(task).usedFields; });
    if (decoding_.options.follows && state.files.empty()) return followFiles(decoding_, state);
    return readBlocks(shared_, state.files, task);
  }

 private:
  /// A pipe is always read until its writer closes it, so `follow` changes nothing for it.
  [[nodiscard]] bool isOnePipe() const {
    if (decoding_.options.paths.size() > 1) return false;
    const std::vector<InputFile> files = filesAt(decoding_.options.paths[0]);
    return files.size() == 1 && !files[0].regular;
  }

  ReadSpec decoding_;
  std::once_flag opened_;
  SharedFiles shared_{decoding_};
};

}  // namespace

ReadOptions fileOptions(Format format, std::vector<std::string> paths) {
  ReadOptions options = optionsForFormat(format);
  options.paths = std::move(paths);
  return options;
}

ReadOptions fileOptions(Format format, std::string path) {
  return fileOptions(format, std::vector{std::move(path)});
}

std::shared_ptr<SourceFactory> fileSourceFactory(const ReadOptions& options, const Schema& schema) {
  if (options.paths.empty() || std::ranges::any_of(options.paths, &std::string::empty)) {
    throw UsageError{"no input: give a file, a glob, a folder, or - for stdin"};
  }
  if (options.fromEnd && !options.follows) throw UsageError{"fromEnd needs follow"};

  return std::make_shared<FileSourceFactory>(ReadSpec{options, &schema});
}

}  // namespace osprey::detail
