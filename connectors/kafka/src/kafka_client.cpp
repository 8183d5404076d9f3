#include "kafka_client.hpp"

#include <fmt/format.h>

#include <osprey/detail/core/log.hpp>

namespace osprey::detail {
namespace {

using ErrorBuffer = std::array<char, 512>;

void setProperties(rd_kafka_conf_t* conf, const KafkaProperties& properties) {
  for (const auto& [name, value, origin] : properties) {
    ErrorBuffer reason{};
    if (rd_kafka_conf_set(conf, name.c_str(), value.c_str(), reason.data(), reason.size()) !=
        RD_KAFKA_CONF_OK) {
      throw UsageError{fmt::format("{}: librdkafka says: {}", origin, reason.data())};
    }
  }
}

std::string getProperty(const rd_kafka_conf_t* conf, const char* name) {
  std::size_t size = 0;  // with the final NUL
  if (rd_kafka_conf_get(conf, name, nullptr, &size) != RD_KAFKA_CONF_OK || size == 0) return {};
  std::string value(size, '\0');
  rd_kafka_conf_get(conf, name, value.data(), &size);
  value.resize(std::min(value.find('\0'), value.size()));
  return value;
}

void showLog(const rd_kafka_t* /*handle*/, int /*level*/, const char* facility, const char* text) {
  logInfo(fmt::format("librdkafka: {}: {}", facility, text));
}

bool isRefusal(rd_kafka_resp_err_t status) {
  return status == RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED ||
         status == RD_KAFKA_RESP_ERR_GROUP_AUTHORIZATION_FAILED ||
         status == RD_KAFKA_RESP_ERR_CLUSTER_AUTHORIZATION_FAILED ||
         status == RD_KAFKA_RESP_ERR_TOPIC_EXCEPTION ||
         status == RD_KAFKA_RESP_ERR_INVALID_GROUP_ID;
}

void checkAssignment(rd_kafka_error_t* result) {
  if (const KafkaPtr<rd_kafka_error_t> error{result}) {
    throw Error{
        fmt::format("librdkafka cannot assign the partitions: {}", rd_kafka_error_string(result))};
  }
}

}  // namespace

bool isProperty(const std::string& name) {
  const KafkaPtr<rd_kafka_conf_t> conf{rd_kafka_conf_new()};
  ErrorBuffer reason{};
  return rd_kafka_conf_set(conf.get(), name.c_str(), "", reason.data(), reason.size()) !=
         RD_KAFKA_CONF_UNKNOWN;
}

void checkProperties(const KafkaProperties& properties) {
  setProperties(KafkaPtr<rd_kafka_conf_t>{rd_kafka_conf_new()}.get(), properties);
}

std::string valueOfProperty(const KafkaProperties& properties, const std::string& name,
                            const std::string& fallback) {
  const KafkaPtr<rd_kafka_conf_t> conf{rd_kafka_conf_new()};
  setProperties(conf.get(), {{name, fallback}});
  setProperties(conf.get(), properties);
  return getProperty(conf.get(), name.c_str());
}

KafkaClient::KafkaClient(const KafkaSettings& settings, KafkaRole role,
                         std::function<bool()> givesUp, const KafkaProperties& more)
    : settings_{&settings},
      retryPolicy_{"Kafka at " + settings.brokers, settings.timeout, settings.section + ".timeout",
                   std::move(givesUp)} {
  const bool consumes = role == KafkaRole::Consumer;
  KafkaPtr<rd_kafka_conf_t> conf{rd_kafka_conf_new()};
  setProperties(conf.get(), {{"bootstrap.servers", settings.brokers}});
  setProperties(conf.get(), settings.properties);
  setProperties(conf.get(), more);
  const bool debugs = std::ranges::count(settings.properties, "debug", &KafkaProperty::name) > 0;
  rd_kafka_conf_set_log_cb(conf.get(), debugs ? showLog : nullptr);
  rd_kafka_conf_set_opaque(conf.get(), this);
  rd_kafka_conf_set_error_cb(conf.get(), handleError);
  if (!consumes) {
    rd_kafka_conf_set_dr_msg_cb(conf.get(), handleDelivery);
    rd_kafka_conf_set_throttle_cb(conf.get(), handleThrottle);
  }

  ErrorBuffer reason{};
  handle_.reset(rd_kafka_new(consumes ? RD_KAFKA_CONSUMER : RD_KAFKA_PRODUCER, conf.get(),
                             reason.data(), reason.size()));
  if (!handle_)
    throw UsageError{fmt::format("librdkafka refuses its properties: {}", reason.data())};
  std::ignore = conf.release();  // the handle has taken it
  if (!consumes) topic_ = openTopic(settings.topic);
}

KafkaPtr<rd_kafka_topic_t> KafkaClient::openTopic(const std::string& name) const {
  KafkaPtr<rd_kafka_topic_t> opened{rd_kafka_topic_new(handle(), name.c_str(), nullptr)};
  if (opened) return opened;
  throw UsageError{fmt::format("librdkafka refuses the properties of the topic: {}",
                               rd_kafka_err2str(rd_kafka_last_error()))};
}

std::string KafkaClient::property(const char* name) const {
  return getProperty(rd_kafka_conf(handle()), name);
}

PartitionCounts KafkaClient::partitionCounts() {
  PartitionCounts counts = settings_->matchesPattern ? matchingTopics() : PartitionCounts{};
  for (const std::string& name : settings_->topics) counts[name] = partitionCount(name);
  hasConnected_ = true;
  return counts;
}

PartitionCounts KafkaClient::matchingTopics() {
  PartitionCounts counts;
  retryPolicy_.retry([&](Duration wait) {
    const rd_kafka_metadata_t* answer = nullptr;
    check(rd_kafka_metadata(handle(), 1, nullptr, &answer, inMilliseconds(wait)), "*");
    const KafkaPtr<const rd_kafka_metadata_t> metadata{answer};
    counts.clear();
    for (const auto& each :
         std::span{metadata->topics, static_cast<std::size_t>(metadata->topic_cnt)}) {
      if (each.err == RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART ||
          !settings_->matchesPattern(each.topic))
        continue;
      check(each.err, each.topic);
      counts[each.topic] = each.partition_cnt;
    }
  });
  return counts;
}

std::int32_t KafkaClient::partitionCount(const std::string& name) {
  // A topic that has just been created, perhaps by this request, takes a moment to appear. A broker
  // that has restarted may take longer to load its old topics.
  const Duration half = settings_->timeout / 2;
  const auto appearsBy = std::chrono::steady_clock::now() +
                         (hasConnected_ ? half : std::min<Duration>(half, std::chrono::seconds{3}));
  std::int32_t count = 0;
  const KafkaPtr<rd_kafka_topic_t> asked = openTopic(name);
  retryPolicy_.retry([&](Duration wait) {
    const rd_kafka_metadata_t* answer = nullptr;
    check(rd_kafka_metadata(handle(), 0, asked.get(), &answer, inMilliseconds(wait)), name);
    const KafkaPtr<const rd_kafka_metadata_t> metadata{answer};
    const rd_kafka_resp_err_t status =
        metadata->topic_cnt == 0 ? RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART : metadata->topics->err;
    if (status == RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART &&
        (settings_->matchesPattern || std::chrono::steady_clock::now() > appearsBy)) {
      throw MissingTopic{fmt::format("{} has no topic '{}'", retryPolicy_.server, name)};
    }
    check(status, name);
    count = metadata->topics->partition_cnt;
  });
  return count;
}

Offsets KafkaClient::offsetsAt(const Offsets& times) {
  return requestOffsets(rd_kafka_offsets_for_times, times);
}

Offsets KafkaClient::committed(const Offsets& partitions) {
  Offsets offsets = requestOffsets(rd_kafka_committed, partitions);
  std::erase_if(offsets, [](const auto& entry) { return entry.second < 0; });
  return offsets;
}

void KafkaClient::assign(const Offsets& partitions) const {
  checkAssignment(rd_kafka_incremental_assign(handle(), ids().listOf(partitions).get()));
}

void KafkaClient::unassign(PartitionId partition) const {
  checkAssignment(rd_kafka_incremental_unassign(handle(), ids().listOf({{partition, 0}}).get()));
}

Offsets KafkaClient::requestOffsets(OffsetRequest request, const Offsets& partitions) {
  Offsets answers;
  if (partitions.empty()) return answers;
  retryPolicy_.retry([&](Duration wait) {
    const auto list = ids().listOf(partitions);
    const auto isUnknown = [](rd_kafka_resp_err_t status) {
      return status == RD_KAFKA_RESP_ERR__UNKNOWN_PARTITION ||
             status == RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART;
    };
    const rd_kafka_resp_err_t status = request(handle(), list.get(), inMilliseconds(wait));
    std::string_view checked;
    for (const rd_kafka_topic_partition_t& entry : entriesOf(*list)) {
      if ((isUnknown(status) || isUnknown(entry.err)) &&
          std::exchange(checked, entry.topic) != entry.topic)
        partitionCount(entry.topic);  // throws if the topic is gone
    }
    for (const rd_kafka_topic_partition_t& entry : entriesOf(*list)) {
      check(status, entry.topic);
      check(entry.err, entry.topic);
      answers[ids().idOf(entry)] = entry.offset;
    }
  });
  return answers;
}

void KafkaClient::check(rd_kafka_resp_err_t status, std::string_view name) {
  if (status == RD_KAFKA_RESP_ERR_NO_ERROR) return;
  poll();
  if (!isRefusal(status)) throw Outage{explain(rd_kafka_err2str(status))};
  throw Error{fmt::format("{} refuses a request about the topic '{}': {}", retryPolicy_.server,
                          name, rd_kafka_err2str(status))};
}

void KafkaClient::poll(Duration wait) {
  rd_kafka_poll(handle(), inMilliseconds(wait));
  const std::scoped_lock lock{mutex_};
  if (loginError_.empty()) return;
  throw Error{
      fmt::format("{} refuses the login: {}{}", retryPolicy_.server, loginError_, loginAdvice())};
}

/// librdkafka before 2.6.1 repeats the SCRAM nonce. Kafka 4 then answers as it does to a wrong
/// password.
std::string KafkaClient::loginAdvice() const {
  constexpr int firstFixedVersion = 0x02'06'01'ff;
  if (rd_kafka_version() >= firstFixedVersion || !property("sasl.mechanisms").starts_with("SCRAM"))
    return {};
  return fmt::format(
      ". A login by SCRAM to Kafka 4 needs librdkafka 2.6.1 or later, even with the right "
      "password, and this program has {}",
      rd_kafka_version_str());
}

std::string KafkaClient::explain(std::string_view failure) const {
  const std::scoped_lock lock{mutex_};
  return lastConnectionError_.empty() ? std::string{failure}
                                      : fmt::format("{}, after: {}", failure, lastConnectionError_);
}

void KafkaClient::handleError(rd_kafka_t* /*handle*/, int code, const char* reason, void* client) {
  KafkaClient& self = *static_cast<KafkaClient*>(client);
  const std::scoped_lock lock{self.mutex_};
  if (code != RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN) self.lastConnectionError_ = reason;
  // After one successful login, a failed one more likely means that a broker is restarting.
  if (code == RD_KAFKA_RESP_ERR__AUTHENTICATION && !self.hasConnected_) self.loginError_ = reason;
}

void KafkaClient::handleDelivery(rd_kafka_t* /*handle*/, const rd_kafka_message_t* message,
                                 void* client) {
  const KafkaClient& self = *static_cast<KafkaClient*>(client);
  if (self.deliveryCallback_) self.deliveryCallback_(*message);
}

void KafkaClient::handleThrottle(rd_kafka_t* /*handle*/, const char* /*broker*/,
                                 std::int32_t /*id*/, int milliseconds, void* client) {
  KafkaClient& self = *static_cast<KafkaClient*>(client);
  self.throttledUntil_ =
      std::max(self.throttledUntil_,
               std::chrono::steady_clock::now() + std::chrono::milliseconds{milliseconds});
}

}  // namespace osprey::detail
