#include <osprey/dsl/job.hpp>
#include <osprey/runtime/engine.hpp>

namespace osprey {

Job::Job(std::unique_ptr<detail::Execution> execution, std::vector<std::string> warnings)
    : execution_{std::move(execution)}, warnings_{std::move(warnings)} {}
Job::Job(Job&& other) noexcept = default;
Job& Job::operator=(Job&& other) noexcept = default;
Job::~Job() = default;

void Job::stop() { execution_->stop(); }

RunReport Job::wait() {
  execution_->wait();
  return metrics();
}

RunReport Job::metrics() const {
  RunReport report = execution_->report();
  report.warnings.insert(report.warnings.begin(), warnings_.begin(), warnings_.end());
  return report;
}

}  // namespace osprey
