// `quantiles`, `approxDistinct` and `stddev`.
#include <cmath>
#include <osprey/osprey.hpp>
#include <random>

#include "support/checks.hpp"

namespace statistics_test {

using namespace test;

TEST_CASE("quantiles are within 1%, and all three are the same at any parallelism") {
  std::mt19937 random{1};
  std::lognormal_distribution<double> size{0, 6};
  std::vector<double> values(20'000);
  std::ranges::generate(values, [&] { return random() % 4 == 0 ? -size(random) : size(random); });
  const std::vector fractions{0.0, 0.07, 0.5, 0.99, 1.0};
  const auto summarise = [&](std::size_t tasks) {
    osprey::Environment env{withParallelism(tasks)};
    const auto all = env.generate(values.size(), [&](std::uint64_t index) { return values[index]; })
                         .aggregateAll(osprey::quantiles(std::identity{}, fractions),
                                       osprey::approxDistinct(), osprey::stddev())
                         .collect();
    env.execute();
    return all.get().at(0).value;
  };
  const auto one = summarise(1);
  CHECK(summarise(3) == one);
  const std::vector<double> inOrder = sorted(values);
  for (std::size_t index = 0; const std::size_t rank : {1, 1400, 10'000, 19'800, 20'000})
    CHECK(std::abs((std::get<0>(one)[index++] / inOrder[rank - 1]) - 1) < 0.01);
  CHECK_REFUSED(osprey::quantiles(std::identity{}, {99}), "from 0 to 1");
}

TEST_CASE("approxDistinct is exact for few values, and has a standard error under 1% for many") {
  for (const std::uint64_t count : {1024, 1100, 10'000, 45'000, 200'000}) {
    constexpr int trials = 30;
    double squaredErrors = 0;
    for (std::mt19937_64 random{count};
         [[maybe_unused]] const int trial : std::views::iota(0, trials)) {
      osprey::detail::HyperLogLog sketch;
      for (std::uint64_t value = 0; value < count; ++value) sketch.add(random());
      squaredErrors +=
          std::pow((static_cast<double>(sketch.estimate()) / static_cast<double>(count)) - 1, 2);
    }
    CHECK(std::sqrt(squaredErrors / trials) <= (count == 1024 ? 0 : 0.01));
  }
}

TEST_CASE("stddev loses no digits far from zero, and is NaN for one value") {
  osprey::detail::Moments moments;
  moments.addTimes(1e15 + 1, 1);
  CHECK(std::isnan(moments.standardDeviation()));
  moments.addTimes(1e15 + 2, 1);
  moments.addTimes(1e15 + 3, 1);
  CHECK(moments.standardDeviation() == 1);
}

TEST_CASE("an exact sum is the same whatever has been added and removed, in any order") {
  std::mt19937 random{1};
  const auto any = [&] {
    return std::ldexp(static_cast<int>(random()), static_cast<int>(random() % 1900) - 950);
  };
  for (int trial = 0; trial < 200; ++trial) {
    std::vector<double> kept(5);
    std::vector<double> removed(20);
    std::ranges::generate(kept, [&] {
      return std::ldexp(static_cast<int>(random()), static_cast<int>(random() % 80) - 40);
    });
    std::ranges::generate(removed, any);
    osprey::detail::ExactSum plain;
    osprey::detail::ExactSum churned;
    for (const double value : removed) churned.add(value);
    for (const double value : kept) plain.add(value);
    for (const double value : kept | std::views::reverse) churned.add(value);
    for (const double value : removed) churned.remove(value);
    CHECK(plain.get() == churned.get());
  }
}

}  // namespace statistics_test
