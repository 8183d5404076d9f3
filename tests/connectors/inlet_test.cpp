#include <osprey/osprey.hpp>

#include "support/checks.hpp"

namespace inlet_test {

using osprey::Environment;
using osprey::Inlet;

TEST_CASE("an inlet holds what is pushed before the start, up to its capacity") {
  const Inlet<std::unique_ptr<int>> inlet{1};
  CHECK(inlet.tryPush(std::make_unique<int>(1)));
  auto refused = std::make_unique<int>(2);
  CHECK_FALSE(inlet.tryPush(std::move(refused)));
  CHECK(refused != nullptr);  // NOLINT(bugprone-use-after-move): that is the promise
  inlet.close();
  CHECK_FALSE(inlet.push(nullptr));

  Environment env;
  const auto records = env.from(inlet).collect();
  CHECK_REFUSED(env.from(inlet), "an Inlet feeds one from()");
  env.execute();
  REQUIRE(records.get().size() == 1);
  CHECK(*records.get()[0] == 1);
  CHECK_REFUSED(Inlet<int>{0}, "at least 1");
}

TEST_CASE("every record that several threads have had accepted arrives, in order, despite a stop") {
  Environment env;
  const Inlet<std::pair<int, int>> inlet{8};
  const auto records = env.from(inlet).shuffle().collect().name("all");
  osprey::Job job = env.start();
  std::vector<int> accepted(3);
  std::vector<std::jthread> writers(3);
  for (int id = 0; id < 3; ++id) {
    writers[id] = std::jthread{[&, id] {
      while (inlet.push({id, accepted[id]})) ++accepted[id];
    }};
  }
  test::waitUntil([&] { return job.metrics().at("all").recordsIn > 5000; });
  job.stop();
  job.wait();
  writers.clear();

  std::vector<int> arrived(3);
  for (const auto& [id, number] : records.get()) arrived[id] += number == arrived[id] ? 1 : 0;
  CHECK(arrived == accepted);
}

TEST_CASE("an inlet closes when a step after it fails to open") {
  struct Unreachable {
    static void setup(const osprey::TaskContext& /*task*/) { throw std::runtime_error{"no route"}; }
    static void write(int /*record*/) {}
  };
  Environment env;
  const Inlet<int> inlet;
  env.from(inlet).to(Unreachable{});
  CHECK_REFUSED(env.execute(), "no route");
  CHECK_FALSE(inlet.push(1));
}

TEST_CASE("no writer waits for an environment that has gone") {
  const Inlet<int> inlet{1};
  inlet.push(1);
  Environment{}.from(inlet).print();
  CHECK_FALSE(inlet.push(2));
}

}  // namespace inlet_test
