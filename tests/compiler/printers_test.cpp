#include "graphs.hpp"

namespace printers_test {

using namespace osprey::detail;

Plan planNamed(const std::string& name) {
  test::Sketch sketch;
  sketch.sink(sketch.step(sketch.group(sketch.source(), Grouping::Key)));
  sketch[3].givenName = name;
  return compile(sketch.graph, test::settingsOf("osprey.parallelism: 2"));
}

TEST_CASE("the text has three DAGs and the stages") {
  CHECK(printText(planNamed("sum")) == R"(Before expanded DAG
{
  Op[Row]_1{1} -> Op[Row]_2{2} in shuffleGroup
  Op[Row]_2{2} -> sum:Op[Row]_3{2} in shuffleGroup
  sum:Op[Row]_3{2} -> Op[Row]_4{2} in shuffleGroup
}
After expanded DAG
{
  Op[Row]_1{1} -> sum:Op[Row]_3{2} in groupByKey(k)
  sum:Op[Row]_3{2} -> Op[Row]_4{2} in shuffleGroup
}
Topology DAG
{
  Spout[Op[Row]_1]{1} -> Bolt[sum:Op[Row]_3]{2} in groupByKey(k)
  Bolt[sum:Op[Row]_3]{2} -> Bolt[Op[Row]_4]{2} in shuffleGroup
}
Stages
{
  Stage_1{1}: Op[Row]_1
  Stage_2{2}: sum:Op[Row]_3, Op[Row]_4
  Stage_1 -> Stage_2 in groupByKey(k)
}
)");
}

TEST_CASE("a name stays text in DOT and JSON") {
  const Plan plan = planNamed(R"(a"]; \N &lt;)");
  CHECK(test::contains(printDot(plan), R"(3 [label="a\"]; \\N &amp;lt;:Op[Row]_3"];)"));
  CHECK(test::contains(printJson(plan), R"("name": "a\"]; \\N &lt;")"));
  CHECK(test::contains(printJson(planNamed("\xFF")), "\"name\": \"\uFFFD\""));
}

TEST_CASE("the topology refers to components by index") {
  const Topology topology = emitTopology(planNamed("sum"));
  CHECK(topology.components.at(1).name == "sum");
  CHECK(topology.stages == std::vector<std::vector<std::size_t>>{{0}, {1, 2}});
  CHECK(topology.links.at(0).grouping == Grouping::Key);
  CHECK(topology.links.at(1).chained);
  CHECK(topology.tasks() == 3);
}

}  // namespace printers_test
