#include "http/client.hpp"

#include <fmt/format.h>

#include <fstream>
#include <mutex>
#include <osprey/detail/config/text.hpp>
#include <osprey/detail/core/log.hpp>
#include <osprey/detail/core/no_write_signals.hpp>
#include <thread>

#include "exchange.hpp"

namespace osprey::detail::http {

using namespace std::chrono_literals;

/// The thread sleeps in libcurl until a socket is ready, a retry is due, or `add` wakes it.
class Client::Loop {
 public:
  Loop(std::string owner, HttpOptions options)
      : owner_{std::move(owner)}, options_{std::move(options)} {
    if (options_.caFile && !std::ifstream{*options_.caFile})
      throw Error{fmt::format("cannot read the caFile {}", *options_.caFile)};
    static const CURLcode initialised = curl_global_init(CURL_GLOBAL_DEFAULT);
    if (initialised == CURLE_OK) multi_.reset(curl_multi_init());
    if (!multi_) throw Error{"cannot initialise libcurl"};
    // NOLINTNEXTLINE(*-vararg, google-runtime-int): this is libcurl's interface
    curl_multi_setopt(multi_.get(), CURLMOPT_MAXCONNECTS, static_cast<long>(options_.inFlight + 1));
    thread_ = std::thread{[this] { run(); }};
  }
  Loop(const Loop&) = delete;
  Loop& operator=(const Loop&) = delete;

  ~Loop() {
    stops_ = true;
    curl_multi_wakeup(multi_.get());
    thread_.join();
    const NoWriteSignals guard;  // closing a TLS connection writes to it
    for (const auto& [easy, exchange] : running_) curl_multi_remove_handle(multi_.get(), easy);
    running_.clear();
    multi_.reset();
    guard.discard();
  }

  void add(Request request, Callback done) {
    auto exchange = std::make_unique<Exchange>(std::move(request), std::move(done), options_);
    const std::scoped_lock lock{mutex_};
    added_.push_back(std::move(exchange));
    if (added_.size() == 1) curl_multi_wakeup(multi_.get());
  }

  std::atomic<bool> onlyWaitsToRetry = false;

 private:
  void run() {
    const NoWriteSignals guard;
    while (!stops_) {
      beginDue();
      int count = 0;
      curl_multi_perform(multi_.get(), &count);
      while (const CURLMsg* message = curl_multi_info_read(multi_.get(), &count))
        end(message->easy_handle, message->data.result);  // NOLINT(*-union-access)
      const int sleep = millisecondsToSleep();
      onlyWaitsToRetry = running_.empty() && !waiting_.empty() && sleep > 0;
      curl_multi_poll(multi_.get(), nullptr, 0, sleep, nullptr);
    }
    guard.discard();
  }

  void beginDue() {
    const Steady::time_point now = Steady::now();
    {
      const std::scoped_lock lock{mutex_};
      for (auto& exchange : std::exchange(added_, {})) waiting_.emplace(now, std::move(exchange));
    }
    while (!waiting_.empty() && std::max(waiting_.begin()->first, pausedUntil_) <= now) {
      std::unique_ptr<Exchange> exchange = std::move(waiting_.extract(waiting_.begin()).mapped());
      try {
        CURL* easy = exchange->begin();
        if (curl_multi_add_handle(multi_.get(), easy) != CURLM_OK) throw std::bad_alloc{};
        running_[easy].swap(exchange);
      } catch (const std::exception& error) {
        exchange->done({.failure = error.what()});
      }
    }
  }

  void end(CURL* easy, CURLcode code) {
    curl_multi_remove_handle(multi_.get(), easy);
    std::unique_ptr<Exchange> exchange = std::move(running_.extract(easy).mapped());
    Outcome outcome = exchange->end(code, random_);
    logOutage(outcome);
    if (!outcome.againAt) return exchange->done(std::move(outcome.response));
    if (outcome.isAskedFor) pausedUntil_ = std::max(pausedUntil_, *outcome.againAt);
    waiting_.emplace(*outcome.againAt, std::move(exchange));
  }

  /// Warns once requests have failed for 2 s, or are sure to.
  void logOutage(const Outcome& outcome) {
    const std::string& failure = outcome.response.failure;
    if (failure.empty() && !outcome.againAt) {
      failingSince_.reset();
      if (std::exchange(hasWarned_, false)) logInfo(owner_ + ": the server is back");
    } else if (!failure.empty() && outcome.againAt) {
      if (!failingSince_) failingSince_ = Steady::now();
      if (*outcome.againAt - *failingSince_ < 2s || std::exchange(hasWarned_, true)) return;
      logWarning(fmt::format("{}: trying again for up to {}: {}", owner_,
                             formatDuration(options_.retryFor), failure));
    }
  }

  [[nodiscard]] int millisecondsToSleep() const {
    Steady::duration sleep = 1h;
    if (!waiting_.empty()) sleep = std::max(waiting_.begin()->first, pausedUntil_) - Steady::now();
    sleep = std::clamp<Steady::duration>(sleep, 0s, 1h);
    return static_cast<int>(std::chrono::ceil<std::chrono::milliseconds>(sleep).count());
  }

  const std::string owner_;
  const HttpOptions options_;
  std::unique_ptr<CURLM, decltype(&curl_multi_cleanup)> multi_{nullptr, curl_multi_cleanup};
  std::atomic<bool> stops_ = false;
  std::mutex mutex_;  // guards `added_`
  std::vector<std::unique_ptr<Exchange>> added_;

  // Only the thread uses these.
  std::multimap<Steady::time_point, std::unique_ptr<Exchange>> waiting_;
  std::map<CURL*, std::unique_ptr<Exchange>> running_;
  Steady::time_point pausedUntil_;
  std::optional<Steady::time_point> failingSince_;
  bool hasWarned_ = false;
  std::minstd_rand random_{std::random_device{}()};

  std::thread thread_;
};

Client::Client(std::string owner, HttpOptions options)
    : loop_{std::make_unique<Loop>(std::move(owner), std::move(options))} {}

Client::~Client() = default;

bool Client::onlyWaitsToRetry() const { return loop_->onlyWaitsToRetry; }

void Client::send(Request request, Callback done) {
  loop_->add(std::move(request), std::move(done));
}

}  // namespace osprey::detail::http
