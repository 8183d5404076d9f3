// A pipeline that is running.
#pragma once

#include <memory>
#include <osprey/runtime/report.hpp>

namespace osprey {

namespace detail {
class Execution;
}

/// Any thread may call it. Destroying it stops the job and waits for the end.
class [[nodiscard]] Job {
 public:
  explicit Job(std::unique_ptr<detail::Execution> execution, std::vector<std::string> warnings);
  Job(Job&& other) noexcept;
  Job& operator=(Job&& other) noexcept;
  ~Job();

  /// Ends the sources, without waiting. What they have already given still reaches the sinks.
  void stop();
  /// Waits for the end. Throws `Error` if the job has failed.
  RunReport wait();
  /// The counts so far.
  [[nodiscard]] RunReport metrics() const;

 private:
  std::unique_ptr<detail::Execution> execution_;
  std::vector<std::string> warnings_;  // from compiling the plan
};

}  // namespace osprey
