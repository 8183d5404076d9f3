// Prints `symbol minute alerts volume` for what alert_feed publishes. An alert has no time of its
// own: times and watermarks come with the stream.
//
//   alert_digest [-D feeds=1]     ends when so many feeds have, or with 0 never
#include "alert.hpp"

namespace {

using namespace std::chrono_literals;

void build(osprey::Environment& env) {
  env.from(osprey::subscribe<Alert>("alerts").endAfterPublishers(
               env.config().get<std::size_t>("feeds", 1)))
      .groupByKey(&Alert::symbol)
      .window(osprey::tumbling(1min))
      .aggregate(osprey::count(), osprey::sum(&Alert::volume))
      .map([](const auto& pane) {
        return std::tuple_cat(std::tuple{pane.key, pane.window.start}, pane.value);
      })
      .print();
}

}  // namespace

int main(int argc, char** argv) { return osprey::run(argc, argv, build); }
