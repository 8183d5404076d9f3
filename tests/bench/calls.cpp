// Makes calls with `mapAsync` on one task, to a thread that answers each after 10 ms.
//
//   calls RECORDS [-D ordered=false]
#include <condition_variable>
#include <deque>
#include <iostream>
#include <osprey/osprey.hpp>
#include <thread>

namespace {

using namespace std::chrono_literals;
using Steady = std::chrono::steady_clock;

class SlowServer {
 public:
  void ask(std::uint64_t number, osprey::Completion<std::uint64_t> done) {
    const std::scoped_lock lock{mutex_};
    requests_.push_back({Steady::now() + 10ms, number, std::move(done)});
    changed_.notify_one();
  }

 private:
  struct Request {
    Steady::time_point due;
    std::uint64_t number;
    osprey::Completion<std::uint64_t> done;
  };

  void serve(const std::stop_token& stop) {
    std::unique_lock lock{mutex_};
    while (changed_.wait(lock, stop, [this] { return !requests_.empty(); })) {
      const Request request = std::move(requests_.front());
      requests_.pop_front();
      lock.unlock();
      std::this_thread::sleep_until(request.due);
      request.done.set(request.number);
      lock.lock();
    }
  }

  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::deque<Request> requests_;
  std::jthread thread_{[this](const std::stop_token& stop) { serve(stop); }};
};

void build(osprey::Environment& env) {
  SlowServer server;
  std::uint64_t rows = 0;
  env.generate(std::stoull(env.args().at(0)), std::identity{})
      .parallelism(1)
      .mapAsync<std::uint64_t>(std::bind_front(&SlowServer::ask, &server),
                               {.inFlight = 100, .ordered = env.config().get("ordered", true)})
      .forEach([&](std::uint64_t /*number*/) { ++rows; });
  const std::chrono::duration<double> elapsed = env.execute().elapsed;
  std::cout << "rows=" << rows << " seconds=" << elapsed.count() << '\n';
}

}  // namespace

int main(int argc, char** argv) { return osprey::run(argc, argv, build); }
