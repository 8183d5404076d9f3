#include "files/rotation.hpp"

#include <filesystem>

#include "files/followed_file.hpp"
#include "values/text.hpp"

namespace osprey::detail {
namespace {

bool endsInDate(std::string_view path) {
  constexpr std::string_view form = "0000-00-00";
  const auto digitAsZero = [](char letter) { return isDigit(letter) ? '0' : letter; };
  return path.size() > form.size() &&
         std::ranges::equal(path.substr(path.size() - form.size()), form, {}, digitAsZero);
}

/// `copytruncate` copies the live file, and gzip any of its family.
bool couldBeCopied(const std::string& source, const std::string& copy) {
  return baseName(copy) == source || (isCompressed(copy) && baseName(copy) == baseName(source));
}

/// Whether the source is as it was, and has never held what the other file starts with.
bool isIntactAndOther(const SplitPosition& source, const std::string& start) {
  if (std::error_code gone; !std::filesystem::exists(source.path, gone)) return false;
  const std::string now = firstBytesOf(source.path);
  return now.starts_with(source.firstBytes) && !now.starts_with(start);
}

}  // namespace

std::string firstBytesOf(const std::string& path) {
  Input input{path};
  std::string text;
  input.read(text);
  return text.substr(0, FollowedFile::firstBytes);
}

std::string_view baseName(std::string_view path) {
  constexpr std::size_t digitsOfDate = 8;
  if (isCompressed(path)) path.remove_suffix(3);
  const std::size_t mark =
      endsInDate(path) ? path.size() - digitsOfDate - 3 : path.find_last_not_of("0123456789");
  if (mark == std::string_view::npos || mark + 1 == path.size()) return path;
  const bool suffix = path[mark] == '.' || (path[mark] == '-' && path.size() - mark > digitsOfDate);
  return suffix ? path.substr(0, mark) : path;
}

void Copies::remember(const SplitPosition& gone) {
  constexpr std::size_t mostRemembered = 1024;
  gone_.push_front(gone);
  if (gone_.size() > mostRemembered) gone_.pop_back();
}

std::optional<Position> Copies::startOf(const InputFile& file, const Positions& followed) const {
  if (!isRotated(file.path)) return Position{};
  const std::string start = firstBytesOf(file.path);
  std::optional<Position> answer = Position{};
  std::size_t longest = 0;
  const auto compare = [&](const SplitPosition& known, bool stillFollowed) {
    const std::string& bytes = known.firstBytes;
    if (!couldBeCopied(known.path, file.path) || bytes.size() <= longest) return;
    if (!start.starts_with(bytes) && !bytes.starts_with(start)) return;
    if (stillFollowed && isIntactAndOther(known, start)) return;
    longest = bytes.size();
    answer =
        stillFollowed || start.size() < bytes.size() ? std::nullopt : std::optional{known.position};
  };
  for (const SplitPosition& known : gone_) compare(known, false);
  for (const auto& [split, known] : followed) compare(known, true);
  return answer;
}

}  // namespace osprey::detail
