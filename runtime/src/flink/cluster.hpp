// Flink's REST interface, as far as the launcher needs it.
#pragma once

#include <nlohmann/json.hpp>
#include <osprey/runtime/settings.hpp>

namespace httplib {
class Client;
}

namespace osprey::detail::flink {

using Json = nlohmann::json;

/// The cluster has answered, with an error. `what` is all that it said, often a Java stack trace.
class Refusal : public Error {
 public:
  using Error::Error;
};

/// One connection, for one thread. The calls throw `Refusal`, or `Error` if there is no answer.
class Cluster {
 public:
  /// Throws `UsageError` if the URL is not one.
  explicit Cluster(const FlinkSettings& settings);
  Cluster(const Cluster&) = delete;
  Cluster& operator=(const Cluster&) = delete;
  ~Cluster();

  /// With no password.
  [[nodiscard]] const std::string& url() const { return url_; }

  Json get(const std::string& path);
  Json post(const std::string& path, const std::string& body);
  /// For an answer that is too long to be worth parsing.
  std::string postForText(const std::string& path, const std::string& body);
  Json upload(const std::string& path, const std::string& name, std::string file);
  void remove(const std::string& path);
  void cancel(const std::string& job);
  /// For any thread: makes a call that is under way throw.
  void interrupt();

 private:
  template <class Call>
  std::string call(Call call);
  [[nodiscard]] Json parse(const std::string& body) const;

  std::string url_;
  std::string prefix_;
  std::unique_ptr<httplib::Client> client_;
};

/// What a Java stack trace comes down to.
struct Cause {
  /// The class of the bridge's own exception, such as `Failure$Loss`, or empty for Flink's.
  std::string kind;
  std::string message;
};

Cause causeIn(std::string_view trace);

}  // namespace osprey::detail::flink
