// The plugins that join two streams by key, in a window, within an interval or as of a time.
#include "join_keys.hpp"
#include "windowing.hpp"

namespace osprey::detail::builtin {
namespace {

struct Join : JoinKeys, Windowing {
  std::string type = "inner";

  static void describe(Description<Join>& plugin) {
    plugin.help(
        "Pairs the records of two inputs that have one key and window, or with no window all");
    describeJoinKeys(plugin);
    describeWindows(plugin);
    plugin.property(&Join::type, "Whose records are kept with no partner")
        .oneOf({"inner", "left", "outer"});
  }

  Records build(Environment& /*env*/, const Records& left, const Records& right) const {
    checkWindows(false);
    const auto groups = joinBy(left, right, [&](const auto& one, const auto& other) {
      return withWindow(left, [&](const auto& window) { return one.coGroup(other, window); });
    });
    return groups.flatMap<Record>([*this](const auto& pane, Collector<Record>& out) {
      pairAll(pane.value.first, pane.value.second, out);
    });
  }

 private:
  /// An outer join spells the key's names as `by` does, because some rows have no left record.
  [[nodiscard]] Record spelt(const Record& left) const {
    const auto isExact = [&](const auto& name) {
      return RecordAccess::names(left).find(name).has_value();
    };
    if (type != "outer" || std::ranges::all_of(by, isExact)) return left;
    Names names = namesOf(left);
    for (const std::string& name : by) {
      const std::optional<FieldPlace> place = findField(left, name);
      if (place && place->member.empty()) names[place->index] = name;
    }
    Record renamed;
    RecordBuilder::buildAlone(
        renamed, std::make_shared<FieldNames>(std::span<const std::string>{names}), valuesOf(left));
    return renamed;
  }

  void pairAll(const std::vector<Record>& lefts, const std::vector<Record>& rights,
               Collector<Record>& out) const {
    const bool pairs = !lefts.empty() && !rights.empty() && canPair(lefts.front());
    for (const Record& left : lefts) {
      if (!pairs && type != "inner") out.push(spelt(left));
      for (std::size_t index = 0; pairs && index < rights.size(); ++index)
        out.push(paired(spelt(left), rights[index]));
    }
    if (pairs || type != "outer") return;
    for (const Record& right : rights) out.push(unpaired(right));
  }
};
OSPREY_FIELDS(Join, by, rightBy, type, tumbling, sliding, slide, offset, sessions, calendar,
              timeZone, prefix);

struct IntervalJoin : JoinKeys {
  Duration lower{};
  Duration upper{};

  static void describe(Description<IntervalJoin>& plugin) {
    plugin.help("Pairs each record of the first input with the second's that are near it in time");
    describeJoinKeys(plugin);
    plugin.property(&IntervalJoin::lower, "The second is at least this much later, such as -5s")
        .required();
    plugin.property(&IntervalJoin::upper, "And at most this much").required();
  }

  Records build(Environment& /*env*/, const Records& left, const Records& right) const {
    const auto pairs = joinBy(left, right, [&](const auto& one, const auto& other) {
      return one.intervalJoin(other, lower, upper);
    });
    return pairs.flatMap<Record>(
        [*this](Joined<std::string, Record, Record> pair, Collector<Record>& out) {
          if (canPair(pair.left)) out.push(paired(std::move(pair.left), std::move(pair.right)));
        });
  }
};
OSPREY_FIELDS(IntervalJoin, by, rightBy, lower, upper, prefix);

struct AsOfJoin : JoinKeys {
  std::optional<Duration> maxAge{};
  std::string missing = "keep";

  static void describe(Description<AsOfJoin>& plugin) {
    plugin.help("Adds to each record of the first input the second's latest at or before its time");
    describeJoinKeys(plugin);
    plugin.property(&AsOfJoin::maxAge, "The second is at most this much earlier").atLeast(0s);
    plugin.property(&AsOfJoin::missing, "For a record with no partner").oneOf({"keep", "drop"});
  }

  Records build(Environment& /*env*/, const Records& left, const Records& right) const {
    const auto pairs = joinBy(left, right, [&](const auto& one, const auto& other) {
      return one.asOfJoin(other, maxAge);
    });
    return pairs.flatMap<Record>(
        [*this](Joined<std::string, Record, std::optional<Record>> pair, Collector<Record>& out) {
          if (pair.right && canPair(pair.left)) {
            out.push(paired(std::move(pair.left), std::move(*pair.right)));
          } else if (missing == "keep") {
            out.push(std::move(pair.left));
          }
        });
  }
};
OSPREY_FIELDS(AsOfJoin, by, rightBy, maxAge, missing, prefix);

}  // namespace

void addJoins(Plugins& plugins) {
  plugins.addTransform<Join>("join").addTransform<IntervalJoin>("intervalJoin");
  plugins.addTransform<AsOfJoin>("asOfJoin");
}

}  // namespace osprey::detail::builtin
