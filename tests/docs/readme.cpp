#include <osprey/osprey.hpp>

int main(int argc, char** argv) {
  return osprey::run(argc, argv, [](osprey::Environment& env) {
    env.from(osprey::readLines(env.config().get("input", "-")))
        .filter([](const std::string& line) { return line.starts_with("ERROR"); })
        .groupByKey(std::identity{})
        .count()
        .print();
  });
}
