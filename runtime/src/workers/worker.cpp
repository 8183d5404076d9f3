// A worker's own side: it shows its plan, runs the crew that it is given, and leaves when told.
#include <unistd.h>

#include <condition_variable>
#include <cstdio>

#include "engines.hpp"
#include "local/local_crew.hpp"
#include "pack.hpp"
#include "workers/post.hpp"
#include "workers/private_folder.hpp"
#include "workers/process.hpp"

namespace osprey::detail {
namespace {

class WorkerProcess final : public Worker {
 public:
  explicit WorkerProcess(const Summons& summons) : summons_{summons} {
    const std::scoped_lock lock{mutex_};  // the post's thread waits until there is a post
    post_ = std::make_unique<Post>(
        endpointsIn(summons.folder), summons.host,
        Post::Handlers{.order = [this](Order order) { obey(std::move(order)); },
                       .credit = [this](const Credit& credit) { crew_->credit(credit); },
                       .tick = [this] { beat(); }});
  }

  [[nodiscard]] Config given() const override {
    const std::string bytes = readWhole("/proc/self/fd/" + std::to_string(summons_.config));
    Reader reader{bytes};
    Config config;
    unpack(reader, ConfigAccess::entries(config));
    return config;
  }

  [[nodiscard]] std::optional<std::size_t> parallelism() const override {
    return summons_.parallelism;
  }

  void serve(JobSpec job) override {
    std::unique_lock lock{mutex_};
    job_ = std::make_unique<JobSpec>(std::move(job));
    tell({.kind = News::Kind::Ready, .text = job_->plan});
    leave(lock);
  }

  void fail(std::exception_ptr cause) override {
    std::unique_lock lock{mutex_};
    try {
      std::rethrow_exception(cause);
    } catch (...) {
      News news = newsOfFailure();
      news.text =
          "worker " + std::to_string(summons_.host) + " could not build its plan: " + news.text;
      tell(std::move(news));
    }
    leave(lock);
  }

 private:
  /// The program's stack is not unwound: what it holds may be the launcher's too, as a file is.
  [[noreturn]] void leave(std::unique_lock<std::mutex>& lock) {
    waiting_ = true;
    dismissal_.wait(lock, [this] { return dismissed_; });
    lock.unlock();
    if (crew_) crew_->join();
    if (job_) job_->topology.retire();
    std::exit(0);  // NOLINT(concurrency-mt-unsafe): the post's thread uses no global
  }

  void obey(Order order) {
    const std::scoped_lock lock{mutex_};
    try {
      if (order.kind == Order::Kind::Start) start(std::move(order.states));
      if (order.kind == Order::Kind::Pass && crew_) crew_->pass(order.control);
      if (order.kind == Order::Kind::Set) job_->properties->apply(order.change);
      if (order.kind == Order::Kind::End && crew_) crew_->end(order.ending);
    } catch (...) {
      tell(newsOfFailure());
    }
    if (order.kind != Order::Kind::Leave) return;
    if (!waiting_) _exit(0);
    if (crew_) crew_->abandon();
    dismissed_ = true;
    dismissal_.notify_one();
  }

  void start(std::vector<Saved> states) {
    board_ = std::make_unique<Board>(job_->topology, Descriptor{summons_.board});
    job_->topology.instruments->moveOutside(board_->outside().data());
    crew_ = std::make_unique<LocalCrew>(
        *job_, *board_,
        Site{summons_.host, endpointsIn(summons_.folder),
             [this](const News& news) { post_->send(0, news); },
             [this](std::size_t host, const Credit& credit) { post_->send(host, credit); }});
    crew_->start(std::move(states));
  }

  void beat() {
    const auto now = std::chrono::steady_clock::now();
    if (now - lastBeat_ < Post::beat) return;
    lastBeat_ = now;
    // The kernel forgets the parent-death signal for an executable that has capabilities.
    if (getppid() != summons_.launcher) _exit(1);
    const std::scoped_lock lock{mutex_};
    tell({News::Kind::Alive});
  }

  void tell(News news) {
    news.host = summons_.host;
    post_->send(0, news);
  }

  Summons summons_;
  std::chrono::steady_clock::time_point lastBeat_{};
  std::mutex mutex_;  // guards the rest, which only the post's thread changes after `serve`
  std::condition_variable dismissal_;
  bool waiting_ = false;
  bool dismissed_ = false;
  std::unique_ptr<JobSpec> job_;
  std::unique_ptr<Board> board_;
  std::unique_ptr<LocalCrew> crew_;
  std::unique_ptr<Post> post_;
};

}  // namespace

std::unique_ptr<Worker> joinAsWorker() {
  const std::optional<Summons> summons = Summons::take();
  return summons ? std::make_unique<WorkerProcess>(*summons) : nullptr;
}

}  // namespace osprey::detail
