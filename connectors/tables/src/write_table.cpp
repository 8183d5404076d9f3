#include <osprey/tables/write_table.hpp>

namespace osprey::detail {

void AnyTableSink::configure(Configurer& configurer) {
  configurer.kind("WriteTableProducer").single("the changes to a key must keep their order");
  if (eager_) configurer.promises(Guarantee::AtLeastOnce, "a replay can show an older value again");
  table.declare(configurer, true);
}

void AnyTableSink::setup(const TaskContext& task) {
  eager_ |= !task.checkpointed() || task.guarantee() == Guarantee::AtLeastOnce;
}

void AnyTableSink::flush() {
  if (eager_) commit(prepare());
}

}  // namespace osprey::detail
