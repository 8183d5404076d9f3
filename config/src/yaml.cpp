#include "yaml.hpp"

#include <fmt/format.h>
#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <fstream>
#include <osprey/config/error.hpp>
#include <osprey/detail/config/secrets.hpp>
#include <osprey/detail/config/values.hpp>
#include <set>
#include <system_error>

#include "references.hpp"

namespace osprey::detail {
namespace {

// Aliases can expand a short file without limit, so the result has limits as well as the file.
constexpr std::size_t maxFileBytes = std::size_t{4} << 20;
constexpr std::size_t maxValues = 100'000;
constexpr std::size_t maxExpandedBytes = std::size_t{16} << 20;
constexpr int maxNesting = 32;

/// Turns a tree of nodes into entries with dotted keys.
class Flattener {
 public:
  Flattener(std::string source, bool hasLines) : source_{std::move(source)}, hasLines_{hasLines} {}

  [[nodiscard]] std::string origin(const YAML::Mark& mark) const {
    return hasLines_ && !mark.is_null() ? fmt::format("{}:{}", source_, mark.line + 1) : source_;
  }

  void add(Entries& entries, const std::string& key, const YAML::Node& node, const YAML::Mark& mark,
           int depth) {
    count(mark, depth, key.size() + (node.IsScalar() ? node.Scalar().size() : 0));
    if (node.IsMap() && node.size() > 0) return addMap(entries, key, node, depth);

    Entry entry{.key = key, .origin = origin(mark), .verbatim = false};
    if (node.IsScalar()) {
      entry.kind = Entry::Kind::Scalar;
      entry.text = node.Scalar();
    } else if (node.IsMap()) {
      entry.kind = Entry::Kind::EmptyMap;
    } else if (node.IsSequence()) {
      entry.kind = Entry::Kind::List;
      for (const YAML::Node& item : node) {
        const std::string itemKey = fmt::format("{}[{}]", key, entry.items.size());
        add(entry.items.emplace_back(), itemKey, item, item.IsNull() ? mark : item.Mark(),
            depth + 1);
      }
    }
    entries.push_back(std::move(entry));
  }

  void addMap(Entries& entries, const std::string& section, const YAML::Node& map, int depth) {
    std::set<std::string> taken;
    addPairs(entries, section, map, depth, taken);
  }

  [[noreturn]] void refuse(const YAML::Mark& mark, const std::string& cause) const {
    throw UsageError{fmt::format("{}: {}", origin(mark), cause)};
  }

 private:
  void count(const YAML::Mark& mark, int depth, std::size_t bytes) {
    if (++values_ > maxValues) refuse(mark, fmt::format("more than {} values", maxValues));
    bytes_ += bytes;
    if (bytes_ > maxExpandedBytes) {
      refuse(mark,
             fmt::format("its keys and values come to more than {} MB, with each alias written out",
                         maxExpandedBytes >> 20));
    }
    if (depth > maxNesting) refuse(mark, fmt::format("nested more than {} deep", maxNesting));
  }

  /// Skips the names in `taken`, which a map of higher priority has given, and adds its own names
  /// to `taken`. So YAML's merge key gives a value either whole or not at all.
  void addPairs(Entries& entries, const std::string& section, const YAML::Node& map, int depth,
                std::set<std::string>& taken) {
    const std::size_t start = entries.size();
    std::set<std::string> seen;
    for (const auto& pair : map) {
      const YAML::Mark mark = pair.first.Mark();
      if (!pair.first.IsScalar()) refuse(mark, "a key must be plain text");
      const std::string& name = pair.first.Scalar();
      const std::string key = section.empty() ? name : fmt::format("{}.{}", section, name);
      if (!seen.insert(name).second) refuse(mark, key + " is given twice");
      if (name == "<<" || !taken.insert(name).second) {
        count(mark, depth, key.size());
        continue;
      }
      const std::size_t first = entries.size();
      add(entries, key, pair.second, mark, depth + 1);
      keepNameWhole(entries, first, key, name);
    }
    if (!seen.contains("<<")) return;

    // The first of several merged maps has the highest priority, but entries are stored with the
    // lowest priority first.
    const YAML::Node merged = map["<<"];
    for (std::size_t i = 0; i < (merged.IsSequence() ? merged.size() : 1); ++i) {
      const YAML::Node source = merged.IsSequence() ? merged[i] : merged;
      if (!source.IsMap()) refuse(merged.Mark(), "'<<' takes a map or a list of maps");
      count(merged.Mark(), depth, 0);
      const auto stronger = std::ssize(entries);
      addPairs(entries, section, source, depth + 1, taken);
      std::rotate(entries.begin() + static_cast<std::ptrdiff_t>(start), entries.begin() + stronger,
                  entries.end());
    }
  }

  std::string source_;
  bool hasLines_;
  std::size_t values_ = 0;
  std::size_t bytes_ = 0;
};

/// Adds the offending line to a parser's error, since that line shows the key.
std::string explain(const YAML::Exception& error, std::string_view text) {
  for (int line = 0; line < error.mark.line; ++line) {
    text.remove_prefix(std::min(text.find('\n'), text.size() - 1) + 1);
  }
  const std::string line =
      masked("", std::string{text.substr(0, text.find_first_of("\r\n"))}).substr(0, 80);
  const std::string cause = "not valid YAML: " + error.msg;
  const bool unquoted =
      line.find("${") != std::string::npos && error.msg.find("flow") != std::string::npos;
  const char* const hint = line.starts_with('\t') ? ". YAML is indented with spaces, and not tabs"
                           : unquoted ? ". Within brackets or braces, ${...} needs quotes"
                                      : "";
  return line.empty() ? cause : fmt::format("{}, in '{}'{}", cause, line, hint);
}

}  // namespace

Entries parseYaml(const std::string& text, const std::string& source) {
  Flattener flattener{source, true};
  Entries entries;
  try {
    for (const YAML::Node& document : YAML::LoadAll(text)) {
      if (document.IsNull()) continue;
      if (!document.IsMap())
        flattener.refuse(document.Mark(), "expected lines of the form 'key: value'");
      flattener.addMap(entries, "", document, 0);
    }
  } catch (const YAML::Exception& error) {
    flattener.refuse(error.mark, explain(error, text));
  }
  return entries;
}

Entries parseYamlFile(const std::string& path) {
  std::ifstream file{path, std::ios::binary};
  std::string text(maxFileBytes + 1, '\0');
  if (file) file.read(text.data(), std::ssize(text));
  if (!file.is_open() || file.bad()) {
    throw UsageError{fmt::format("cannot read the configuration file {}: {}", path,
                                 std::generic_category().message(errno))};
  }
  text.resize(static_cast<std::size_t>(file.gcount()));
  if (text.size() > maxFileBytes) {
    throw UsageError{
        fmt::format("{}: a configuration file can be at most {} MB", path, maxFileBytes >> 20)};
  }
  // YAML takes a lone CR for the end of a line, and yaml-cpp does not.
  if (text.find('\n') == std::string::npos) std::ranges::replace(text, '\r', '\n');
  Entries entries = parseYaml(text, path);
  resolveHere(entries, std::filesystem::absolute(path).lexically_normal().parent_path());
  return entries;
}

Entries parseFlagValue(const std::string& flag, const std::string& key, const std::string& text) {
  Entry plain{
      .key = key, .kind = Entry::Kind::Scalar, .text = text, .origin = flag, .verbatim = false};
  if (!text.starts_with('[') && !text.starts_with('{')) return {plain};

  Entries entries;
  try {
    Flattener{flag, false}.add(entries, key, YAML::Load(text), YAML::Mark::null_mark(), 0);
  } catch (const YAML::Exception&) {
    return {plain};  // such as a regular expression
  }
  if (entries.back().key != key)
    entries.push_back({.key = key, .kind = Entry::Kind::EmptyMap, .origin = flag});
  entries.back().text = text;
  entries.back().hasFlagText = true;
  return entries;
}

}  // namespace osprey::detail
