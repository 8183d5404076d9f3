// Needs the libraries of all the optional components, for test_package.py.
#include <osprey/kafka.hpp>
#include <osprey/pipelines.hpp>
#include <osprey/tables.hpp>

int main(int argc, char** argv) {
  return osprey::run(argc, argv, [](osprey::Environment& env) {
    env.from(osprey::readKafka<osprey::KeyValue<int, int>>("127.0.0.1:1", "in"))
        .to(osprey::writeTable("out"));
    osprey::addBuiltInPlugins(env.plugins());
    osprey::addOperators(env);
  });
}
