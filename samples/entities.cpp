// A small chain with two groupings. Run it with --print-dag to see them become edges.
#include <iostream>
#include <osprey/osprey.hpp>

namespace {

struct Entity {
  std::string name;
  double value = 0;
  int inc = 0;
};

void build(osprey::Environment& env) {
  env.from(std::vector<Entity>{{"a", 1}, {"a", 2}, {"a", 3}, {"b", 2}, {"c", 3}, {"d", 3}})
      .groupByKey(&Entity::name)
      .map([](Entity entity) {
        entity.inc += 2;
        return entity;
      })
      .filter([](const Entity& entity) { return entity.name != "b"; })
      .filter([](const Entity& entity) { return entity.name != "c"; })
      .groupByKey(&Entity::name, &Entity::value)
      .map([](const Entity& entity) { return std::pair{entity.name, entity}; })
      .map([](const auto& named) {
        const auto& [name, entity] = named;
        return std::tuple{name, entity.value, entity.inc};
      })
      .forEach([](const auto& row) {
        const auto& [name, value, inc] = row;
        std::cout << name << ' ' << value << ' ' << inc << '\n';
      });
}

}  // namespace

int main(int argc, char** argv) { return osprey::run(argc, argv, build); }
