#include "follow/file_survey.hpp"

#include <filesystem>
#include <unordered_map>
#include <unordered_set>

#include "follow/log_names.hpp"
#include "part_files.hpp"

namespace osprey::detail::follow {
namespace {

namespace fs = std::filesystem;

std::string parentOf(std::string_view folder) {
  return std::string{folder.empty() ? folder : folderPart(folder.substr(0, folder.size() - 1))};
}

class SurveyBuilder {
 public:
  explicit SurveyBuilder(const PathPatterns& patterns) : patterns_{&patterns} {}

  void list(const std::string& path) {
    const std::string folder = folderOf(path);
    addFolder(folder == "." && !path.starts_with('.') ? "" : (fs::path{folder} / "").string());
    try {
      for (InputFile& file : filesAt(path)) {
        if (!file.regular) refuseToRead(file.path, "only files can be followed");
        file.path = file.link ? targetOf(file.path) : withFolderAdded(file.path);
        if (file.link) linkedSchemes_.insert(schemeOf(file.path));
        followedLogs_.insert(file.path);
        if (file.path == path) knownLogs_.insert(path);
        add({std::move(file)}).listed = true;
      }
    } catch (const Error& error) {
      survey_.errors.emplace_back(error.what());
    }
  }

  void addKnown(const FollowedFile& file) {
    const std::string log = withFolderAdded(file.log());
    knownLogs_.insert(log);
    followedLogs_.insert(log);
    addArchive(file.path(), log);
    const bool listed = indexById_.contains(file.state().id);
    if (file.descriptor()) {
      // Even a deleted file's descriptor shows which folder the file was last in.
      if (!listed) addArchive(currentPathOf(*file.descriptor()), log);
      addOpen({file.path(), file.state().id, file.descriptor()});
    } else if (!file.gone() && !listed) {
      addIfRegular(file.path());
    }
  }

  /// If the file has been moved or deleted, the path at which it was opened decides its log.
  void addOpen(const PreopenedFile& open) {
    if (!indexById_.contains(open.id)) {
      InputFile file = describeFile(withFolderAdded(open.path), open.file->get());
      const std::string now = file.deleted ? "" : currentPathOf(*open.file);
      if (open.listed) firstPaths_[open.id] = file.path;
      if (!now.empty()) file.path = withFolderAdded(now);
      add({std::move(file)}).wasListed = open.listed;
    }
    FoundFile& found = survey_.files[indexById_.at(open.id)];
    if (!found.descriptor) found.openedAs = withFolderAdded(open.path);
    found.descriptor = open.file;
  }

  FileSurvey finish(const std::set<std::string>& searched) && {
    constexpr int deepest = 2;
    for (const std::string& folder : std::set{survey_.folders})
      readFolder(folder, searched.contains(folder) ? deepest : -1);
    for (const auto& [id, path] : firstPaths_) followedLogs_.insert(logOf(path, true).first);
    for (const std::string& path : unexamined_) {
      const bool wanted = followedLogs_.contains(logOf(path, false).first) ||
                          (!linkedSchemes_.empty() && linkedSchemes_.contains(schemeOf(path)));
      if (wanted || isRotationOfUnseenLog(path)) addIfRegular(path);
    }
    std::erase_if(survey_.files,
                  [&](const FoundFile& file) { return isBeingCompressed(file.path); });
    for (FoundFile& file : survey_.files) {
      const auto first = firstPaths_.find(file.id);
      std::tie(file.log, file.ambiguous) = logOf(
          first == firstPaths_.end() ? file.path : first->second, file.listed || file.wasListed);
    }
    return std::move(survey_);
  }

 private:
  FoundFile& add(FoundFile file) {
    if (!file.deleted) paths_.insert(file.path);  // or it would hide a new file of that name
    const auto [entry, isNew] = indexById_.try_emplace(file.id, survey_.files.size());
    return isNew ? survey_.files.emplace_back(std::move(file)) : survey_.files[entry->second];
  }

  /// Records that the log's other rotated files may be in the folder of `path`.
  void addArchive(std::string_view path, const std::string& log) {
    if (path.empty()) return;
    const std::string folder = addFolder(std::string{folderPart(path)});
    if (folder != folderPart(log)) archives_[folder + std::string{namePart(log)}] = log;
  }

  void addIfRegular(const std::string& path) {
    std::optional<InputFile> file = describeFile(path);
    if (file && file->regular && !file->link) add({std::move(*file)});
  }

  /// Adds the folder, and returns the single spelling of its path that the survey uses.
  const std::string& addFolder(const std::string& folder) {
    const auto [spelling, isNew] = spellings_.try_emplace(folder, folder);
    if (const auto found = isNew ? describeFile(folder + '.') : std::nullopt) {
      spelling->second = spellingsById_.try_emplace(found->id, folder).first->second;
      survey_.folders.insert(spelling->second);
    }
    return spelling->second;
  }

  std::string withFolderAdded(std::string_view path) {
    return addFolder(std::string{folderPart(path)}) + std::string{namePart(path)};
  }

  std::string targetOf(const std::string& link) {
    std::error_code gone;
    const std::string target = fs::canonical(link, gone);
    addFolder(std::string{folderPart(link)});
    return withFolderAdded(gone ? link : target);
  }

  static std::string schemeOf(const std::string& path) {
    return std::string{folderPart(path)} + namingScheme(path);
  }

  /// With a `depth` of 0 or more, adds every file, and descends that many levels. With a negative
  /// one, only collects the names.
  void readFolder(const std::string& folder, int depth) {
    constexpr std::size_t maxSearched = 100'000;
    std::error_code error;
    for (fs::directory_iterator entry{folder + '.', error}; entry != fs::directory_iterator{};
         entry.increment(error)) {
      const std::string name = entry->path().filename();
      const std::string path = folder + name;
      if (paths_.contains(path)) continue;
      if (name.starts_with('.') && parsePartName(name)) survey_.hiddenParts.push_back(path);
      if (depth < 0 || ++searchedFiles_ > maxSearched) {
        paths_.insert(unexamined_.emplace_back(path));
      } else if (std::error_code gone; entry->is_symlink(gone) || !entry->is_directory(gone)) {
        addIfRegular(path);
      } else if (depth > 0) {
        readFolder(path + '/', depth - 1);
      }
    }
  }

  /// The kubelet compresses a rotated file into a `.tmp` file beside it, and then renames that.
  [[nodiscard]] bool isBeingCompressed(const std::string& path) const {
    if (!path.ends_with(".tmp")) return false;
    const std::string source = path.substr(0, path.rfind('.'));
    return paths_.contains(source) && parseRotatedName(namePart(source));
  }

  [[nodiscard]] bool isRotationOfUnseenLog(const std::string& path) const {
    const std::string log = logOf(path, false).first;
    return log != path && !paths_.contains(log) && patterns_->match(log);
  }

  /// Returns the log that a file belongs to, judged by its name, and whether that is ambiguous.
  [[nodiscard]] std::pair<std::string, bool> logOf(const std::string& path, bool listed) const {
    const std::string plain{withoutCompression(path)};
    for (const std::string& own : {path, plain}) {
      if (knownLogs_.contains(own)) return {own, false};
    }
    if (const std::optional<RotatedName> rotated = parseRotatedName(namePart(path))) {
      const std::string folder{folderPart(path)};
      const std::string log = folder + rotated->log;
      if (listed ? followedLogs_.contains(log)
                 : followedLogs_.contains(log) || paths_.contains(log))
        return {log, rotated->ambiguous};
      if (const auto archived = archives_.find(log); archived != archives_.end())
        return {archived->second, rotated->ambiguous};
      for (const std::string& above : {parentOf(folder), parentOf(parentOf(folder))}) {
        if (followedLogs_.contains(above + rotated->log) && !paths_.contains(log))
          return {above + rotated->log, rotated->ambiguous};
      }
      if (!listed && !patterns_->match(plain) && patterns_->match(log))
        return {log, rotated->ambiguous};
    }
    return {!listed || followedLogs_.contains(plain) ? plain : path, false};
  }

  const PathPatterns* patterns_;
  FileSurvey survey_;
  std::map<FileId, std::size_t> indexById_;  // in `survey_.files`
  std::unordered_set<std::string> paths_;    // all that have been seen
  std::vector<std::string> unexamined_;      // the seen paths that have not been examined
  std::unordered_set<std::string> knownLogs_;
  std::unordered_set<std::string> followedLogs_;  // the known logs and the listed files
  /// Maps the path that a log would have in one of its archive folders to the log's real path.
  std::unordered_map<std::string, std::string> archives_;
  std::unordered_set<std::string> linkedSchemes_;
  std::map<FileId, std::string> firstPaths_;
  std::unordered_map<std::string, std::string> spellings_;
  std::map<FileId, std::string> spellingsById_;
  std::size_t searchedFiles_ = 0;
};

}  // namespace

FileSurvey surveyFiles(const std::vector<std::string>& paths, const PathPatterns& patterns,
                       const FollowedFiles& known, std::span<const PreopenedFile> opened,
                       const std::set<std::string>& searched) {
  SurveyBuilder builder{patterns};
  for (const std::string& path : paths) builder.list(path);
  for (const auto& [split, file] : known) builder.addKnown(file);
  for (const PreopenedFile& open : opened) builder.addOpen(open);
  return std::move(builder).finish(searched);
}

}  // namespace osprey::detail::follow
