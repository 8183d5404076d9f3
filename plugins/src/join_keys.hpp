// The properties that the joins share, and how two records become one.
#pragma once

#include "field_key.hpp"

namespace osprey::detail::builtin {

struct JoinKeys {
  Names by{};
  Names rightBy{};
  std::string prefix = "right.";

  template <class P>
  static void describeJoinKeys(Description<P>& plugin) {
    plugin.property(&P::by, "The fields of the key").required();
    plugin.property(&P::rightBy, "Those of the second input, if it names them otherwise");
    plugin.property(&P::prefix, "For a field of the second input whose name the first has");
  }

  [[nodiscard]] const Names& rightFields() const { return rightBy.empty() ? by : rightBy; }

  /// Groups both inputs by their key fields, and returns `join(left, right)`.
  template <class Join>
  auto joinBy(const Records& left, const Records& right, Join join) const {
    if (rightFields().size() != by.size()) throw UsageError{"by and rightBy differ in length"};
    const auto keyed = groupByFields(left, by);
    auto joined = join(keyed, groupByFields(right, rightFields()));
    Access::port(joined).node().stateSettings = describeKey(by);
    return joined;
  }

  /// As in SQL, a key with a null in it equals no other.
  [[nodiscard]] bool canPair(const Record& left) const {
    return std::ranges::none_of(
        by, [&](const std::string& name) { return requireField(left, name).isNull(); });
  }

  /// Merges two records into one. The key's fields appear once, with the first input's names.
  [[nodiscard]] Record paired(Record left, Record right) const {
    thread_local RecordBuilder builder;
    for (const std::string& name : rightFields()) removeField(right, name, builder);
    for (std::size_t index = 0; const std::string& name : namesOf(right))
      addRightField(left, name, valuesOf(right)[index++]);
    return left;
  }

  /// A record of the second input that has no partner.
  [[nodiscard]] Record unpaired(const Record& right) const {
    Record key;
    for (std::size_t i = 0; i < by.size(); ++i)
      RecordAccess::put(key, by[i], requireField(right, rightFields()[i]));
    return paired(std::move(key), right);
  }

 private:
  /// Two objects of the same name are merged member by member.
  void addRightField(Record& left, const std::string& name, const Value& value) const {
    const std::optional<std::size_t> taken = RecordAccess::names(left).find(name);
    if (!taken || !value.hasMembers() || !valuesOf(left)[*taken].hasMembers())
      return putUnderFreeName(left, name, value, taken.has_value());
    std::vector<std::pair<std::string, Value>> inBoth;
    Value merged = valuesOf(left)[*taken];
    const std::string json = mergedObjects(merged, value, name, inBoth);
    merged.data = json.data();
    merged.size = static_cast<std::uint32_t>(json.size());
    RecordAccess::put(left, name, merged);
    for (const auto& [member, own] : inBoth) putUnderFreeName(left, member, own, true);
  }

  void putUnderFreeName(Record& left, const std::string& name, const Value& value,
                        bool isTaken) const {
    if (!isTaken) return RecordAccess::put(left, name, value);
    if (RecordAccess::names(left).find(prefix + name))
      throw Error{"a pair has two fields '" + prefix + name + "': give another prefix"};
    RecordAccess::put(left, prefix + name, value);
  }
};

}  // namespace osprey::detail::builtin
