// A pipeline that is running.
#pragma once

#include <memory>
#include <osprey/runtime/report.hpp>

namespace osprey {

namespace detail {
struct Launch;
}

/// Any thread may call it. Destroying it stops the job and waits for the end.
class [[nodiscard]] Job {
 public:
  explicit Job(std::unique_ptr<detail::Launch> launch);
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
  std::unique_ptr<detail::Launch> launch_;
};

}  // namespace osprey
