#include <osprey/detail/core/operator.hpp>

namespace osprey::detail {

// Defined here so that no program compiles them again.
Operator::~Operator() = default;
void Operator::open() {}
void Operator::opened() {}
void Operator::close() {}
Poll Operator::poll() { return Poll::Done; }
int Operator::waitOn() { return -1; }
bool Operator::stop() { return false; }
std::optional<std::chrono::steady_clock::time_point> Operator::caughtUpAt() const { return {}; }
CallLoad Operator::callLoad() const { return CallLoad::None; }
bool Operator::hasItsRules() const { return false; }
void Operator::process(Batch& /*batch*/, std::size_t /*input*/) {}
void Operator::tick() {}
void Operator::flush() {}
SplitId Operator::slowestSplit() const { return noSplit; }
std::optional<Timestamp> Operator::deadline() const { return std::nullopt; }
void Operator::wake(Timestamp /*now*/) {}
void Operator::control(const Control& /*message*/) {}
void Operator::finish() {}
void Operator::save(TaskState& /*state*/) const {}
void Operator::restore(const TaskState& /*state*/) {}

OperatorFactory::~OperatorFactory() = default;
StateSpec OperatorFactory::state(const Inputs& /*inputs*/) { return {}; }
void OperatorFactory::releaseUserCode() noexcept {}

}  // namespace osprey::detail
