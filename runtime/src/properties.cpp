#include <fmt/format.h>

#include <algorithm>
#include <osprey/runtime/log.hpp>
#include <osprey/runtime/properties.hpp>

namespace osprey::detail {
namespace {

PropertySlot::Value readFor(const PropertySlot& slot, const Config& config) {
  try {
    return slot.read(config);
  } catch (const UsageError&) {
    throw;
  } catch (...) {
    throw UsageError{fmt::format("{}: {}", slot.key, describeCurrentException())};
  }
}

void publish(PropertySlot& slot, PropertySlot::Value value) {
  slot.current = slot.values.emplace_back(std::move(value)).get();
}

}  // namespace

std::shared_ptr<PropertySlot> Properties::declare(std::shared_ptr<PropertySlot> slot,
                                                  const Config& config) {
  const std::scoped_lock lock{mutex_};
  if (slot->key.starts_with("osprey.")) {
    throw Error{
        fmt::format("{} cannot be a property: the keys under osprey are the engine's", slot->key)};
  }
  for (const Declared& known : declared_) {
    if (known.slot->key != slot->key) continue;
    if (*known.slot->type == *slot->type) return known.slot;
    throw Error{fmt::format("the property {} has been declared with another type", slot->key)};
  }
  publish(*slot, readFor(*slot, config));
  declared_.push_back({slot, ConfigAccess::show(config, slot->key)});
  return slot;
}

void Properties::set(const Change& change) {
  const std::scoped_lock lock{mutex_};
  Declared& property = declared_[placeOf(change.key)];
  Config config;
  ConfigAccess::addFlag(config, "set", change.key, change.text);
  PropertySlot::Value value = readFor(*property.slot, config);
  // A misspelt field would otherwise leave the fallback in force.
  if (const std::string unread = ConfigAccess::unreadUnder(config, change.key); !unread.empty()) {
    throw UsageError{fmt::format("nothing reads {}", unread)};
  }
  publish(*property.slot, std::move(value));
  property.shown = ConfigAccess::show(config, change.key);
  property.text = change.text;
  property.number = ++changes_;
}

std::vector<Properties::Change> Properties::changesSince(std::uint64_t& known) const {
  const std::scoped_lock lock{mutex_};
  std::vector<Change> changes;
  for (const Declared& each : declared_) {
    if (each.number > known) changes.push_back({each.slot->key, each.text});
  }
  known = changes_;
  return changes;
}

std::vector<Properties::Change> Properties::values() const {
  const std::scoped_lock lock{mutex_};
  std::vector<Change> values;
  for (const Declared& each : declared_) values.push_back({each.slot->key, each.shown});
  return values;
}

void Properties::expect(const std::string& key) const {
  const std::scoped_lock lock{mutex_};
  static_cast<void>(placeOf(key));
}

std::size_t Properties::placeOf(const std::string& key) const {
  std::vector<std::string> keys;
  for (const Declared& each : declared_) {
    if (each.slot->key == key) return keys.size();
    keys.push_back(each.slot->key);
  }
  throw UsageError{fmt::format("'{}' is not a property that can change while the job runs. {}", key,
                               keys.empty() ? "The program declares none"
                                            : fmt::format("It has {}", fmt::join(keys, ", ")))};
}

}  // namespace osprey::detail
