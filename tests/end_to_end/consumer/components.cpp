// Needs the libraries of both optional components, for test_package.py.
#include <iostream>
#include <osprey/kafka.hpp>
#include <osprey/tables.hpp>

int main() try {
  osprey::Environment env;
  env.from(osprey::readKafka<osprey::KeyValue<int, int>>("127.0.0.1:1", "in"))
      .to(osprey::writeTable("out"));
  std::cout << env.explain();
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
