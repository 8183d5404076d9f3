// Runs the suites. A test that hangs ends the run, with its name.
#define DOCTEST_CONFIG_IMPLEMENT
#include <doctest/doctest.h>
#include <unistd.h>

#include <condition_variable>
#include <cstdlib>
#include <iostream>
#include <mutex>
#include <thread>

namespace {

/// doctest's own time-out only reports, once the test has ended.
class Watchdog : public doctest::ConsoleReporter {
 public:
  using ConsoleReporter::ConsoleReporter;

  void test_case_start(const doctest::TestCaseData& test) override {
    ConsoleReporter::test_case_start(test);
    thread_ = std::jthread{[name = test.m_name](const std::stop_token& ended) {
      std::mutex unshared;
      std::unique_lock lock{unshared};
      std::condition_variable_any{}.wait_for(lock, ended, std::chrono::minutes{2},
                                             [] { return false; });
      if (ended.stop_requested()) return;
      std::cout << "timed out: " << name << std::endl;  // NOLINT(performance-avoid-endl)
      std::abort();
    }};
  }

  void test_case_end(const doctest::CurrentTestCaseStats& stats) override {
    thread_ = {};
    ConsoleReporter::test_case_end(stats);
  }

 private:
  std::jthread thread_;
};

}  // namespace

int main(int argc, char** argv) {
  // NOLINTNEXTLINE(concurrency-mt-unsafe): there are no threads yet
  setenv("RC_PARAMS", "seed=1 max_success=300", 0);
  doctest::registerReporter<Watchdog>("watchdog", 0, true);
  doctest::Context context;
  context.setOption("reporters", "watchdog");
  context.applyCommandLine(argc, argv);
  return context.run();
}
