// Reports on a configuration: the values in force, and the values that nothing has read.
#include <fmt/format.h>
#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <osprey/config/config.hpp>
#include <osprey/detail/config/secrets.hpp>

#include "keys.hpp"
#include "scalars.hpp"
#include "usage.hpp"

namespace osprey::detail {
namespace {

void emit(YAML::Emitter& out, const Entry& entry);

void emitItem(YAML::Emitter& out, const Entries& item, const std::string& key) {
  if (item.size() == 1 && item.front().key == key) return emit(out, item.front());
  out << YAML::BeginMap;
  for (const Entry& field : item) {
    out << field.key.substr(key.size() + 1);
    emit(out, field);
  }
  out << YAML::EndMap;
}

void emit(YAML::Emitter& out, const Entry& entry) {
  switch (entry.kind) {
    case Entry::Kind::Null:
      out << YAML::Null;
      break;
    case Entry::Kind::Scalar:
      try {
        out << masked(entry.key, expandedText(entry));
      } catch (const UsageError&) {
        // An unset variable is an error only for the code that reads it.
        out << masked(entry.key, entry.text);
      }
      break;
    case Entry::Kind::EmptyMap:
      out << YAML::Flow << YAML::BeginMap << YAML::EndMap;
      break;
    case Entry::Kind::List:
      out << YAML::Flow << YAML::BeginSeq;
      for (std::size_t i = 0; i < entry.items.size(); ++i) {
        emitItem(out, entry.items[i], fmt::format("{}[{}]", entry.key, i));
      }
      out << YAML::EndSeq;
      break;
  }
}

std::string describeOrigin(const Entry& entry) {
  if (entry.layer == Layer::Fallback) return "default";
  std::string origin = entry.layer == Layer::Default ? "default, " + entry.origin : entry.origin;
  const bool expands = !entry.verbatim && entry.text.find("${") != std::string::npos;
  return expands ? fmt::format("{}, from {:?}", origin, masked(entry.key, entry.text)) : origin;
}

std::map<std::string, Entry> inForce(const Entries& entries, const Usage& usage) {
  std::map<std::string, Entry> strongest = usage.fallbacks();
  for (const Entry& entry : entries) strongest.insert_or_assign(entry.key, entry);
  return strongest;
}

}  // namespace

std::string ConfigAccess::describe(const Config& config) {
  std::string text;
  for (const auto& [key, entry] : inForce(config.entries_, *config.usage_)) {
    YAML::Emitter line;
    line << YAML::BeginMap << key;
    emit(line, entry);
    line << YAML::EndMap;
    text += fmt::format("{:<44} # {}\n", line.c_str(), describeOrigin(entry));
  }
  return text;
}

std::vector<ConfigAccess::Shown> ConfigAccess::list(const Config& config) {
  std::vector<Shown> values;
  for (const auto& [key, entry] : inForce(config.entries_, *config.usage_)) {
    YAML::Emitter value;
    emit(value, entry);
    values.push_back({key, value.c_str(), describeOrigin(entry)});
  }
  return values;
}

std::string ConfigAccess::show(const Config& config, const std::string& key) {
  Entries own;
  for (auto& [name, entry] : inForce(config.entries_, *config.usage_)) {
    if (name == key || isUnder(name, key)) own.push_back(std::move(entry));
  }
  if (own.size() > 1 && own.front().key == key) own.erase(own.begin());
  YAML::Emitter value;
  value << YAML::Flow;
  emitItem(value, own, key);
  return value.c_str();
}

std::string ConfigAccess::unreadUnder(const Config& config, const std::string& key) {
  const std::set<std::string> asked = config.usage_->asked();
  // A flag that looks like a map may have been read whole, as a string.
  const Entry& flag = config.entries_.back();
  const std::map<std::string, Entry> read = config.usage_->fallbacks();
  const bool isText =
      flag.hasFlagText && read.contains(flag.key) && read.at(flag.key).kind == Entry::Kind::Scalar;
  for (const Entry& entry : config.entries_) {
    if (isUnder(entry.key, key) && !asked.contains(entry.key) && !isText) return entry.key;
  }
  return {};
}

std::vector<std::string> ConfigAccess::asked(const Config& config) {
  const std::set<std::string> keys = config.usage_->asked();
  return {keys.begin(), keys.end()};
}

void ConfigAccess::noteAsked(const Config& config, const std::vector<std::string>& keys) {
  for (const std::string& key : keys) config.usage_->noteAsked(key);
}

std::vector<std::string> ConfigAccess::unused(const Config& config) {
  const std::set<std::string> asked = config.usage_->asked();
  std::vector<std::string> unanswered;
  std::ranges::copy_if(asked, std::back_inserter(unanswered), [&](const std::string& key) {
    return std::ranges::find(config.entries_, key, &Entry::key) == config.entries_.end();
  });

  const auto insideAskedFlag = [&](const Entry& entry) {
    return std::ranges::any_of(config.entries_, [&](const Entry& whole) {
      return whole.hasFlagText && isUnder(entry.key, whole.key) && asked.contains(whole.key);
    });
  };

  std::vector<std::string> warnings;
  for (const Entry& entry : config.entries_) {
    if (asked.contains(entry.key)) continue;
    const std::string meant = nearest(entry.key, unanswered);
    const std::string warning = fmt::format("{}: nothing reads {}", entry.origin, entry.key);
    if (isNearMiss(entry.key, meant)) {
      warnings.push_back(fmt::format("{}; did you mean {}?", warning, meant));
    } else if (entry.layer == Layer::Flag && !insideAskedFlag(entry)) {
      warnings.push_back(warning);
    }
  }
  return warnings;
}

}  // namespace osprey::detail
