#include "follow/migration.hpp"

#include <set>

#include "files/listing.hpp"
#include "follow/log_content.hpp"
#include "follow/log_names.hpp"

namespace osprey::detail::follow {
namespace {

std::string firstContentOf(const FollowedFileV1& file) {
  constexpr std::size_t enough = 1U << 16U;
  if (!file.path.ends_with(".gz") || !file.firstBytes.starts_with('\x1F')) return file.firstBytes;
  const std::unique_ptr<Decompressor> gzip = decompressorFor(file.path);
  gzip->feed(file.firstBytes);
  std::string content;
  gzip->decompress(content, enough);
  return content;
}

}  // namespace

bool migrateFromV1(SourceState& state, const ReadOptions& options) {
  std::set<std::string> paths;
  for (const auto& [split, old] : state.followed) paths.insert(old.path);
  for (const auto& [split, old] : std::exchange(state.followed, {})) {
    FollowedFileState& file =
        state.logFiles[split] = {.path = old.path,
                                 .id = {old.deviceAndInode.first, old.deviceAndInode.second},
                                 .modified = old.modified,
                                 .size = old.bytesRead,
                                 .position = old.position,
                                 .progress = FollowedFileState::Progress::AtEnd,
                                 .splitIsOpen = true};
    // The digest covers only the first bytes, until more of the file is read.
    const std::string content = firstContentOf(old);
    const std::size_t first = content.find_first_not_of('\0');
    if (first != std::string::npos) {
      file.hole = first / codeUnitOf(options) * codeUnitOf(options);
      file.digest = digestOf(std::string_view{content}.substr(file.hole));
      file.position.offset -= std::min(file.position.offset, file.hole);
    }
    const std::optional<RotatedName> rotated = parseRotatedName(namePart(old.path));
    const std::string log = rotated ? std::string{folderPart(old.path)} + rotated->log : "";
    if (rotated && !rotated->ambiguous && paths.contains(log)) file.log = log;
    // Reading continues in a file that is still in place. A rotated file may be gone by now.
    const std::optional<InputFile> now = describeFile(old.path);
    if (now && now->id == file.id) {
      file.progress = FollowedFileState::Progress::Unread;
    } else if (!file.log.empty() && old.position.offset >= old.bytesRead) {
      file.progress = FollowedFileState::Progress::Finished;
    }
  }
  return !paths.empty();
}

}  // namespace osprey::detail::follow
