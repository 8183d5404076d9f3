// Reads the keys under `osprey`, and remembers which, so that the rest can be refused.
#pragma once

#include <functional>
#include <map>
#include <osprey/config/config.hpp>

namespace osprey::detail {

/// Its calls throw `UsageError`.
class KeyReader {
 public:
  explicit KeyReader(const Config& config) : config_{config} {}

  /// The fallback is written as a user would write it, since `--print-config` shows it.
  template <class Fallback, class Read>
  auto read(const std::string& key, Fallback fallback, Read parse) {
    known_.push_back(key);
    if (const Setting setting = ConfigAccess::at(config_, key); setting.given()) {
      return parse(setting);
    }
    config_.set(key, config_.get(key, std::move(fallback)));
    return parse(ConfigAccess::at(config_, key));
  }

  /// Visits each `osprey.operators.<pattern>.<name>`, from the lowest priority to the highest.
  void forEachOverride(
      std::string_view name,
      const std::function<void(const std::string& pattern, const Setting&)>& visit);
  /// Accepts any keys under `key`, and returns their values as text.
  std::map<std::string, std::string> readSection(const std::string& key);
  void refuseUnknown();

 private:
  [[nodiscard]] std::string suggest(const std::string& key) const;

  Config config_;  // a copy that takes the fallbacks, and shares the record of what was read
  std::vector<std::string> known_;
};

}  // namespace osprey::detail
