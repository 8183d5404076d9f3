#include "key_reader.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <osprey/detail/config/text.hpp>
#include <osprey/detail/core/settings.hpp>

namespace osprey::detail {
namespace {

constexpr std::string_view overrides = "osprey.operators";
constexpr std::array connectorSections{sourcesSection, kafkaSection, tablesSection, streamsSection,
                                       pluginsKey};

bool isOfConnectors(const std::string& key) {
  return std::ranges::any_of(connectorSections, [&](std::string_view section) {
    return (key + '.').starts_with(std::string{section} + '.');
  });
}

/// What can be set for each operator.
std::vector<std::string> overridable() { return {"parallelism", "guarantee"}; }

std::string lastNameIn(const std::string& key) { return key.substr(key.rfind('.') + 1); }

bool endsInOverridable(const std::string& key) {
  return key.find('.') != std::string::npos &&
         std::ranges::count(overridable(), lastNameIn(key)) > 0;
}

[[noreturn]] void refuseKey(const Setting& setting, const std::string& meant) {
  throw UsageError{
      fmt::format("{}: unknown key {}; did you mean {}?", setting.origin(), setting.key(), meant)};
}

}  // namespace

void KeyReader::forEachOverride(
    std::string_view name, const std::function<void(const std::string&, const Setting&)>& visit) {
  const Setting section = ConfigAccess::at(config_, overrides);
  if (!section.given()) return;
  for (const std::string& path : section.paths()) {
    const Setting setting = section.child(path);
    const std::string last = lastNameIn(path);
    const std::string pattern = path.substr(0, path.rfind('.'));
    if (!endsInOverridable(path)) {
      const std::string meant = nearest(last, overridable());
      refuseKey(setting,
                fmt::format("{}.{}.{}", overrides, path == meant ? "*" : pattern,
                            last == meant || isNearMiss(last, meant) ? meant : "parallelism"));
    }
    if (last != name) continue;
    known_.push_back(setting.key());
    visit(pattern, setting);
  }
}

std::map<std::string, std::string> KeyReader::readSection(const std::string& key) {
  known_.push_back(key);
  std::map<std::string, std::string> values;
  const Setting section = ConfigAccess::at(config_, key);
  if (!section.given()) return values;
  for (const std::string& path : section.paths()) {
    known_.push_back(section.child(path).key());
    values[path] = section.child(path).text();
  }
  return values;
}

void KeyReader::refuseUnknown() {
  known_.emplace_back(overrides);
  const Setting section = ConfigAccess::at(config_, "osprey");
  for (const std::string& path : section.paths()) {
    if (isOfConnectors(section.key() + '.' + path)) continue;
    const Setting setting = section.child(path);
    // A section that is left empty, such as `batch:`, is not a mistake.
    const bool known = std::ranges::any_of(known_, [&](const std::string& key) {
      return key == setting.key() || key.starts_with(setting.key() + '.');
    });
    if (!known) refuseKey(setting, suggest(setting.key()));
  }
}

std::string KeyReader::suggest(const std::string& key) const {
  std::vector<std::string> candidates = known_;
  if (endsInOverridable(key) && std::ranges::count(key, '.') > 2) {
    candidates.push_back(std::string{overrides} + key.substr(key.find('.', key.find('.') + 1)));
  }
  const std::size_t end = std::min(key.find('.', key.find('.') + 1), key.size());
  for (const std::string_view section : connectorSections) {
    if (isNearMiss(key.substr(0, end), section)) return std::string{section} + key.substr(end);
  }
  return nearest(key, candidates);
}

}  // namespace osprey::detail
