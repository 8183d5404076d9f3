#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <osprey/config/error.hpp>
#include <osprey/detail/config/secrets.hpp>
#include <osprey/detail/config/setting.hpp>
#include <osprey/detail/config/text.hpp>
#include <ranges>

#include "keys.hpp"
#include "scalars.hpp"
#include "usage.hpp"

namespace osprey::detail {
namespace {

using enum Entry::Kind;

/// Describes the value at `key` for an error. `key` is the entry's own key, or a section above it.
std::string describeFound(const Entry& entry, const std::string& key) {
  if (entry.key != key || entry.kind == EmptyMap) return "a map";
  if (entry.kind == List) return "a list";
  if (entry.kind == Null) return "no value";
  return fmt::format("'{}'", masked(entry.key, expandedText(entry)));
}

bool holdsValue(const Entry& entry) { return entry.kind == Scalar || entry.kind == List; }

/// Keeps the last occurrence of each name, since later entries have the higher priority.
void moveToBack(std::vector<std::string>& names, std::string name) {
  std::erase(names, name);
  names.push_back(std::move(name));
}

}  // namespace

Setting::Setting(const Entries& entries, Usage& usage, std::string key)
    : entries_{&entries}, usage_{&usage}, key_{std::move(key)} {
  usage.noteAsked(key_);
}

const Entry* Setting::strongest() const {
  for (const Entry& entry : *entries_ | std::views::reverse) {
    if (entry.key == key_ || isUnder(entry.key, key_)) return &entry;
  }
  return nullptr;
}

bool Setting::exists() const { return strongest() != nullptr; }

bool Setting::given() const {
  if (exists()) return true;
  for (const Entry& entry : *entries_ | std::views::reverse) {
    if (isUnder(key_, entry.key) && holdsValue(entry)) {
      Setting{*entries_, *usage_, entry.key}.expectSection();
    }
  }
  return false;
}

bool Setting::isNull() const {
  const Entry* entry = strongest();
  return entry != nullptr && entry->key == key_ && entry->kind == Null;
}

std::string Setting::origin() const {
  const Entry* entry = strongest();
  return entry == nullptr ? std::string{} : entry->origin;
}

void Setting::refuse(std::string_view wanted) const {
  if (!given()) {
    throw UsageError{
        fmt::format("the setting {0} is required: give {1} with -D {0}=VALUE or in a --config file",
                    key_, wanted)};
  }
  throw UsageError{fmt::format("{}: {}: expected {}, found {}", origin(), key_, wanted,
                               describeFound(*strongest(), key_))};
}

std::string Setting::scalar(std::string_view wanted) const {
  for (const Entry& entry : *entries_ | std::views::reverse) {
    if (entry.key == key_ && (entry.kind == Scalar || entry.hasFlagText))
      return expandedText(entry);
    if (entry.key == key_ || isWithin(entry, key_)) break;
  }
  refuse(wanted);
}

std::string Setting::text() const { return scalar("text"); }

void Setting::parse(const std::function<void(std::string_view)>& read) const {
  const std::string given = scalar("a value");
  try {
    read(given);
  } catch (const std::exception& error) {
    // The reason may quote the text.
    const bool secret = masked(key_, given) != given;
    throw UsageError{fmt::format("{}: {}: cannot read {}{}", origin(), key_,
                                 describeFound(*strongest(), key_),
                                 secret ? "" : fmt::format(": {}", error.what()))};
  }
}

bool Setting::flag() const {
  constexpr std::string_view wanted = "true or false";
  if (const auto flag = parseFlag(scalar(wanted))) return *flag;
  refuse(wanted);
}

std::int64_t Setting::integer(std::int64_t lowest, std::int64_t highest) const {
  const std::string wanted = fmt::format("a whole number from {} to {}", lowest, highest);
  const auto number = parseNumber<std::int64_t>(scalar(wanted));
  if (!number || *number < lowest || *number > highest) refuse(wanted);
  return *number;
}

std::uint64_t Setting::unsignedInteger(std::uint64_t highest) const {
  const std::string wanted = fmt::format("a whole number from 0 to {}", highest);
  const auto number = parseNumber<std::uint64_t>(scalar(wanted));
  if (!number || *number > highest) refuse(wanted);
  return *number;
}

double Setting::number(double largest) const {
  constexpr std::string_view wanted = "a number such as 2 or 0.5";
  const auto number = parseNumber<double>(scalar(wanted));
  if (!number || std::isnan(*number)) refuse(wanted);
  if (std::isfinite(*number) && std::abs(*number) > largest) {
    refuse(fmt::format("a number of at most {:g}", largest));
  }
  return *number;
}

std::chrono::nanoseconds Setting::duration(std::chrono::nanoseconds unit,
                                           std::int64_t mostUnits) const {
  constexpr std::string_view wanted = "a duration such as 250ms, 10s, 5min or 1h";
  const auto duration = parseDuration(scalar(wanted));
  if (!duration) refuse(wanted);
  if ((*duration % unit).count() != 0) refuse("a multiple of " + formatDuration(unit));
  if (const std::int64_t units = *duration / unit; units > mostUnits || units < -mostUnits) {
    refuse("a duration of at most " + formatDuration(unit * mostUnits));
  }
  return *duration;
}

std::chrono::nanoseconds Setting::durationFrom(std::chrono::nanoseconds least,
                                               std::chrono::nanoseconds most) const {
  const auto span = duration(std::chrono::nanoseconds{1}, std::numeric_limits<std::int64_t>::max());
  if (span >= least && span <= most) return span;
  refuse(fmt::format("a duration from {} to {}", formatDuration(least), formatDuration(most)));
}

std::uint64_t Setting::byteCount() const {
  constexpr std::string_view wanted = "a size such as 4096, 64KB or 1MB";
  if (const auto count = parseByteCount(scalar(wanted))) return *count;
  refuse(wanted);
}

std::vector<Setting> Setting::items() const {
  if (isNull()) return {};
  const Entry* entry = strongest();
  if (entry == nullptr || entry->key != key_ || entry->kind != List)
    refuse("a list such as [a, b]");
  std::vector<Setting> settings;
  settings.reserve(entry->items.size());
  for (const Entries& item : entry->items) {
    settings.emplace_back(item, *usage_, fmt::format("{}[{}]", key_, settings.size()));
  }
  return settings;
}

std::vector<Setting> Setting::oneOrMore() const {
  const Entry* entry = strongest();
  return entry != nullptr && entry->key == key_ && entry->kind == Scalar ? std::vector{*this}
                                                                         : items();
}

void Setting::expectSection() const {
  const Entry* entry = strongest();
  if (entry == nullptr || (entry->key == key_ && holdsValue(*entry))) {
    refuse("a map of keys and values");
  }
}

void Setting::expectOnly(std::span<const std::string> known) const {
  if (!given()) return;
  for (const std::string& path : paths()) {
    const std::string name = path.substr(0, path.find('.'));
    if (std::ranges::count(known, name) > 0) continue;
    throw UsageError{fmt::format("{0}: unknown key {1}.{2}; did you mean {1}.{3}?",
                                 child(path).origin(), key_, name, nearest(name, known))};
  }
}

std::vector<std::string> Setting::paths() const {
  expectSection();
  std::vector<std::string> paths;
  for (const Entry& entry : *entries_) {
    if (isUnder(entry.key, key_)) moveToBack(paths, entry.key.substr(key_.size() + 1));
  }
  return paths;
}

std::vector<std::string> Setting::names() const {
  expectSection();
  const std::size_t start = key_.size() + 1;
  std::vector<std::string> names;
  for (const Entry& entry : *entries_) {
    if (!isUnder(entry.key, key_)) continue;
    const auto whole = std::ranges::find(entry.dottedNames, start, &Entry::Span::start);
    const std::size_t end =
        whole != entry.dottedNames.end() ? whole->end : entry.key.find('.', start);
    moveToBack(names, entry.key.substr(start, end - start));
  }
  return names;
}

Setting Setting::child(std::string_view name) const {
  return {*entries_, *usage_, fmt::format("{}.{}", key_, name)};
}

}  // namespace osprey::detail
