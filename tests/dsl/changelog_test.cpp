// Changelogs: the traps, the cost of a change, and what becomes one.
#include <cmath>

#include "dsl/time/script.hpp"

namespace changelog_test {

using namespace test;
using osprey::Environment;

struct Order {
  int id = 0;
  int group = 0;
  double amount = 0;
  bool cancelled = false;
};

osprey::Changelog<int, Order> ordersOf(const osprey::StreamProducer<Order>& orders) {
  return orders.groupByKey(&Order::id).latest(&Order::cancelled);
}

osprey::Config oneAtATime() { return withParallelism(1).set("osprey.batch.size", 1); }

TEST_CASE("a sum does not drift as values are taken out, and a group that empties is deleted") {
  Environment env{oneAtATime()};
  const std::vector<Order> changes{{1, 0, 0.1},     {2, 0, 1e300}, {3, 0, HUGE_VAL}, {4, 0, 0.2},
                                   {3, 0, 0, true}, {2, 1, 1e17},  {2, 0, 0, true}};
  const auto totals =
      ordersOf(env.from(changes))
          .regroup(&Order::group)
          .running(osprey::sum(&Order::amount), osprey::mean(&Order::amount),
                   osprey::quantiles(&Order::amount, {1}), osprey::stddev(&Order::amount));
  const auto rows = totals.snapshot().collect();
  const auto updates = totals.updates().collect();
  env.execute();
  REQUIRE(rows.get().size() == 1);
  const auto& [sum, mean, largest, deviation] = rows.get().front().value;
  CHECK(sum == 0.1 + 0.2);
  CHECK(mean == (0.1 + 0.2) / 2);
  CHECK(largest.front() == doctest::Approx(0.2).epsilon(0.002));
  CHECK(deviation == doctest::Approx(0.0707107));
  CHECK((updates.get().back().key == 1 && !updates.get().back().after));
}

/// Counts its calls.
struct Total {
  std::size_t* calls;

  static double create() { return 0; }
  void add(double& sum, const Order& order) const { merge(sum, order.amount); }
  void merge(double& sum, double other) const { ++*calls, sum += other; }
  static double result(double sum) { return sum; }
};

struct RemovableTotal : Total {
  void remove(double& sum, const Order& order) const { merge(sum, -order.amount); }
};

TEST_CASE("a change to a large group takes few calls of the aggregator, and fewest with remove") {
  constexpr int rows = 4000;
  std::size_t withTrie = 0;
  std::size_t withRemove = 0;
  Environment env{oneAtATime()};
  const auto groups = ordersOf(env.generate(std::uint64_t{2} * rows, [](std::uint64_t index) {
                        return Order{static_cast<int>(index % rows), 0, index < rows ? 1.0 : 2.0};
                      })).regroup(&Order::group);
  const auto totals =
      groups.running(Total{&withTrie}, RemovableTotal{{&withRemove}}).snapshot().collect();
  env.execute();
  CHECK(totals.get().at(0).value == std::tuple{2.0 * rows, 2.0 * rows});
  CHECK(withRemove == 3 * rows);
  CHECK(withTrie < 50 * 2 * rows);
}

TEST_CASE(
    "with event time the newest record wins, also over a delete, in whatever order they come") {
  std::vector<Order> changes{{1, 0, 1}, {1, 0, 2, true}, {2, 0, 1, true}, {2, 0, 3}};
  const auto byTime = [](const Order& one, const Order& other) {
    return std::pair{one.id, one.amount} < std::pair{other.id, other.amount};
  };
  do {
    Environment env{oneAtATime()};
    const auto timeOf = [](const Order& order) { return at(static_cast<Ms>(order.amount)); };
    const auto rows = ordersOf(env.from(changes).eventTime(timeOf))
                          .mapValues(&Order::amount)
                          .snapshot()
                          .collect();
    env.execute();
    CHECK(rows.get() == std::vector<osprey::KeyValue<int, double>>{{2, 3}});
  } while (std::ranges::next_permutation(changes, byTime).found);
}

TEST_CASE("a filter whose answer changes for the same row leaves the counts after it right") {
  Environment env{oneAtATime()};
  const auto counts = ordersOf(env.from(std::vector<Order>(4, {1, 0, 5})))
                          .filter([calls = 0](const Order&) mutable { return ++calls % 2 == 0; })
                          .regroup(&Order::group)
                          .running(osprey::count())
                          .updates()
                          .map([](const auto& update) { return update.after.value_or(0); })
                          .collect();
  env.execute();
  CHECK(counts.get() == std::vector<std::uint64_t>{1, 0, 1});
}

TEST_CASE(
    "retracting panes are aggregated again as a changelog, and other repeated panes are not") {
  const auto sessionsBySize = [](osprey::Accumulation mode) {
    Environment env{withParallelism(2).set("osprey.batch.size", 1)};
    const auto counts = env.from(std::vector<Ms>{0, 20, 100, 10, 200})
                            .eventTime(at, osprey::outOfOrder(1s))
                            .windowAll(osprey::sessions(15ms))
                            .trigger(osprey::atWatermark().early(osprey::everyCount(1)))
                            .accumulation(mode)
                            .count()
                            .changelog()
                            .regroup([](const auto& pane) { return pane.value; })
                            .running(osprey::count())
                            .snapshot()
                            .collect();
    env.execute();
    return sorted(counts.get());
  };
  using Counts = std::vector<osprey::KeyValue<std::uint64_t, std::uint64_t>>;
  CHECK(sessionsBySize(osprey::Accumulation::Retracting) == Counts{{1, 2}, {3, 1}});
  CHECK_REFUSED(sessionsBySize(osprey::Accumulation::Accumulating), "Accumulation::Retracting");
  CHECK_REFUSED(sessionsBySize(osprey::Accumulation::Discarding), "Accumulation::Retracting");
}

TEST_CASE("a filtered aggregator gives 0 or nothing for no records, and follows a changelog") {
  Environment env{oneAtATime()};
  const auto isLarge = [](const Order& order) { return order.amount > 5; };
  const auto rows = ordersOf(env.from(std::vector<Order>{{1, 0, 9}, {2, 1, 7}, {1, 0, 2}}))
                        .regroup(&Order::group)
                        .running(osprey::filtered(isLarge, osprey::count()),
                                 osprey::filtered(isLarge, osprey::max(&Order::amount)))
                        .snapshot()
                        .collect();
  env.execute();
  using Result = osprey::KeyValue<int, std::tuple<std::uint64_t, std::optional<double>>>;
  CHECK(sorted(rows.get()) == std::vector<Result>{{0, {0, std::nullopt}}, {1, {1, 7}}});
}

TEST_CASE("a running aggregate is right and never late, whether or not its keys repeat") {
  using Number = std::uint64_t;
  using Totals = std::tuple<Number, std::vector<Number>>;
  constexpr Number records = 160'000;
  // With the most keys, the combiner is bypassed after a while.
  for (const Number keys : {1, 300, 90'000}) {
    CAPTURE(keys);
    const auto keyOf = [keys](Number i) { return i * 7919 % keys; };
    std::map<Number, Totals> expected;
    for (Number i = records; i-- > 0;) {
      auto& [count, top] = expected[keyOf(i)];
      if (++count <= 2) top.push_back(i);
    }

    Environment env{withParallelism(2)};
    const auto updates =
        env.generate(records, std::identity{})
            .eventTime([](Number i) { return at(static_cast<Ms>(i)); }, osprey::ascending())
            .groupByKey(keyOf)
            .running(osprey::count(), osprey::topK(2))
            .updates();
    const auto all = updates.collect();
    const auto windows = updates.windowAll(osprey::tumbling(1ms));
    const auto counts = windows.count().collect();
    const auto late = windows.dropped().collect();
    env.execute();

    std::map<Number, Totals> last;
    for (const auto& update : all.get()) last[update.key] = update.after.value_or(Totals{});
    CHECK(last == expected);
    CHECK(!counts.get().empty());
    CHECK(late.get().empty());
  }
}

/// Gives ten orders, and then waits until they have been counted.
struct AwaitsItsCount {
  using Output = Order;
  const std::atomic<std::uint64_t>* counted;
  std::chrono::steady_clock::time_point givesUpAt{};

  osprey::Poll next(osprey::Collector<Order>& out) {
    const auto now = std::chrono::steady_clock::now();
    if (givesUpAt == decltype(now){}) {
      givesUpAt = now + 30s;
      for (int id = 0; id < 10; ++id) out.push({id});
    }
    if (now > givesUpAt) throw std::runtime_error{"the count has not come"};
    return *counted == 10 ? osprey::Poll::Done : osprey::Poll::Idle;
  }
};

TEST_CASE("a running aggregate sends its changes once its input pauses, however long the delay") {
  for (const int tasks : {1, 2}) {
    std::atomic<std::uint64_t> counted = 0;
    Environment env{withParallelism(tasks).set("osprey.batch.delay", "1h")};
    env.from(AwaitsItsCount{&counted})
        .groupByKey(&Order::group)
        .running(osprey::count())
        .updates()
        .forEach([&](const auto& update) { counted = update.after.value_or(0); });
    env.execute();
    CHECK(counted == 10);
  }
}

}  // namespace changelog_test
