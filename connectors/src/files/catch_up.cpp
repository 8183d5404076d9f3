#include "files/catch_up.hpp"

#include <fmt/format.h>

#include <filesystem>
#include <osprey/runtime/log.hpp>
#include <set>

#include "files/fingerprint.hpp"
#include "files/rotation.hpp"

namespace osprey::detail {
namespace {

using Identity = decltype(InputFile::deviceAndInode);

std::optional<InputFile> regularFileAt(const std::string& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return std::nullopt;
  return describeFile(path, status);
}

/// The oldest first. `folder` is empty or ends in a slash.
std::vector<InputFile> filesIn(const std::string& folder) {
  std::vector<InputFile> files;
  std::error_code gone;
  for (const auto& entry : std::filesystem::directory_iterator{folder + '.', gone}) {
    if (auto file = regularFileAt(folder + entry.path().filename().string()))
      files.push_back(std::move(*file));
  }
  std::ranges::sort(files, {}, [](const InputFile& file) {
    return std::pair{file.modified, !isRotated(file.path)};
  });
  return files;
}

bool hasItsBytes(const InputFile& file, const SplitPosition& saved) {
  if (isCompressed(file.path) && !isCompressed(saved.path)) {
    return firstBytesOf(file.path).starts_with(saved.firstBytes);
  }
  return file.size >= saved.bytesRead &&
         fingerprintOf(file.path, saved.firstBytes.size(), 2) == hashBytes(saved.firstBytes);
}

bool isItself(const InputFile& file, const SplitPosition& saved) {
  return file.deviceAndInode == saved.deviceAndInode && hasItsBytes(file, saved);
}

/// The file under another name, or else the first copy of it that was made after it was last read.
const InputFile* heirOf(const SplitPosition& saved, std::span<const InputFile> files,
                        const std::set<Identity>& taken) {
  auto found =
      std::ranges::find_if(files, [&](const InputFile& file) { return isItself(file, saved); });
  if (found != files.end()) return &*found;
  found = std::ranges::find_if(files, [&](const InputFile& file) {
    const bool later =
        saved.firstBytes.empty() ? file.modified > saved.modified : file.modified >= saved.modified;
    return baseName(file.path) == baseName(saved.path) && later &&
           !taken.contains(file.deviceAndInode) && hasItsBytes(file, saved);
  });
  return found == files.end() ? nullptr : &*found;
}

void moveTo(SplitPosition& saved, const InputFile& heir) {
  if (isCompressed(heir.path) != isCompressed(saved.path)) {
    saved.firstBytes.clear();
    saved.bytesRead = 0;
  }
  saved.path = heir.path;
  saved.deviceAndInode = heir.deviceAndInode;
}

}  // namespace

std::vector<InputFile> catchUp(Positions& positions, Timestamp surveyed) {
  std::map<std::string, std::vector<InputFile>> folders;
  const auto neighbours = [&](const std::string& path) -> const std::vector<InputFile>& {
    const auto [folder, isNew] = folders.try_emplace(path.substr(0, path.rfind('/') + 1));
    if (isNew) folder->second = filesIn(folder->first);
    return folder->second;
  };

  std::set<Identity> taken;
  std::map<std::string, Timestamp> lastRead;  // by family
  std::set<std::string> rotated;              // the families that may have been
  std::vector<std::uint64_t> displaced;
  for (const auto& [split, saved] : positions) {
    Timestamp& last = lastRead[std::string{baseName(saved.path)}];
    last = std::max(last, saved.modified);
    const std::optional<InputFile> there = regularFileAt(saved.path);
    const bool inPlace = there && isItself(*there, saved);
    if (inPlace) {
      taken.insert(saved.deviceAndInode);
    } else {
      displaced.push_back(split);
    }
    // A file that was empty may have been filled, copied and emptied again.
    if (!isRotated(saved.path) && (!inPlace || saved.firstBytes.empty()))
      rotated.insert(saved.path);
  }

  for (const std::uint64_t split : displaced) {
    SplitPosition& saved = positions.at(split);
    if (const InputFile* heir = heirOf(saved, neighbours(saved.path), taken)) {
      moveTo(saved, *heir);
      taken.insert(heir->deviceAndInode);
    } else {
      warn(
          fmt::format("'{}' went away or was replaced while the job was down, so any lines that it "
                      "had from line {} on are lost",
                      saved.path, saved.position.line));
      saved.deviceAndInode = {};
    }
  }

  std::vector<InputFile> missed;
  for (const std::string& family : rotated) {
    std::ranges::copy_if(neighbours(family), std::back_inserter(missed),
                         [&](const InputFile& file) {
                           return isRotated(file.path) && baseName(file.path) == family &&
                                  !taken.contains(file.deviceAndInode) &&
                                  file.modified > lastRead[family] && file.modified >= surveyed;
                         });
  }
  return missed;
}

}  // namespace osprey::detail
