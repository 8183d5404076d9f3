#include "follow/candidate.hpp"

#include "follow/log_names.hpp"

namespace osprey::detail::follow {
namespace {

/// Sorts by the numbers or dates in the names, and returns false if some file has none. Names are
/// more reliable than times: a file system's clock is coarse, and a compressed file may have the
/// time at which it was compressed.
bool sortByName(std::span<Candidate*> files) {
  const auto rotationOf = [](const Candidate* file) {
    return file->deleted ? std::nullopt : parseRotatedName(namePart(file->path));
  };
  bool counted = true;
  bool dated = true;
  for (const Candidate* file : files) {
    const std::optional<RotatedName> name = rotationOf(file);
    counted &= name && name->counter;
    dated &= name && name->day > 0;
  }
  if (!counted && !dated) return false;
  const auto plainName = [](const Candidate* file) {
    return withoutCompression(namePart(file->path));
  };
  // logrotate gives the newest file the lowest number, and log4j the highest.
  const auto [lowest, highest] = std::ranges::minmax(files, naturallyBefore, plainName);
  const bool lowestIsNewer = lowest->compressed() == highest->compressed()
                                 ? lowest->modified >= highest->modified
                                 : highest->compressed();
  const bool descending = counted && lowestIsNewer;
  std::ranges::stable_sort(
      files,
      [&](std::string_view left, std::string_view right) {
        return descending ? naturallyBefore(right, left) : naturallyBefore(left, right);
      },
      plainName);
  return true;
}

}  // namespace

const Probe& ProbeCache::get(const Key& key, const std::function<Probe()>& make) {
  if (auto kept = older_.extract(key)) recent_.insert(std::move(kept));
  const auto found = recent_.find(key);
  return found != recent_.end() ? found->second : recent_.emplace(key, make()).first->second;
}

bool Candidate::modifiedSince(Timestamp time) const {
  using std::chrono::seconds;
  return modified >= time || modified == std::chrono::floor<seconds>(time);
}

Probe Candidate::probe(std::uint64_t length) const {
  const auto makeProbe = [&] {
    try {
      const SharedDescriptor file = descriptor ? descriptor : openFile(path, id);
      if (!file) throw SurveyOutdated{};
      return LogContent{path, file, codeUnit_}.probe(length);
    } catch (const Error&) {
      return Probe{};
    }
  };
  return compressed() ? cache_->get({id, size, modified, length}, makeProbe) : makeProbe();
}

bool Candidate::isCopyOf(const Candidate& source) const {
  const Probe start = probe(ContentDigest::window);
  if (start.digest.length == 0) return compressed() ? start.cutShort : size == 0;
  if (!source.startsWith(start.digest)) return false;
  // The source is still being compressed, so decompressing the rest would prove nothing more.
  if (!source.deleted && withoutCompression(path) == source.path) return true;
  return source.startsWith(probe(LogContent::all).digest);
}

void sortOldestFirst(std::vector<Candidate*>& files) {
  const auto live = std::ranges::stable_partition(files, std::not_fn(&Candidate::isLive));
  const std::span rotated{files.begin(), live.begin()};
  if (rotated.size() < 2) return;
  // Of a file and its compressed copy, the file comes first.
  std::ranges::stable_sort(rotated, {}, &Candidate::compressed);
  if (!sortByName(rotated)) std::ranges::stable_sort(rotated, {}, &Candidate::modified);
}

}  // namespace osprey::detail::follow
