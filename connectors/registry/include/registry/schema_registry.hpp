// A client for the REST interface of Confluent's schema registry, which others also implement.
#pragma once

#include "kafka/registry_format.hpp"

namespace osprey::detail {

/// Where the registry has a schema that another one uses.
struct SchemaReference {
  /// The name of an Avro type, or the path of a Protobuf import.
  std::string name;
  std::string subject;
  int version = 0;
};

struct RegisteredSchema {
  /// `AVRO`, `PROTOBUF` or `JSON`.
  std::string type;
  std::string text;
  std::vector<SchemaReference> references{};
  std::uint32_t id = 0;
  int version = 0;
};

/// A call waits for a registry that is away. It throws `Error` after the time-out, or if the
/// registry refuses the request. Only one thread may call it.
class SchemaRegistry {
 public:
  /// Throws `UsageError` if the URL is missing or wrong. `format` is for that message.
  SchemaRegistry(RegistrySettings settings, std::string_view format);

  /// Throws `DecodeError` if the registry has no such schema, or if it is not of this type.
  RegisteredSchema schemaWithId(std::uint32_t id, std::string_view type);
  /// Returns up to `most` of a subject's versions, the newest first.
  std::vector<RegisteredSchema> newestVersions(const std::string& subject, std::size_t most);
  /// Returns the schemas that this one refers to, with their names. Each comes after those that it
  /// refers to itself. Throws `DecodeError` if one is missing, or if there are more than 100.
  std::vector<std::pair<std::string, RegisteredSchema>> dependenciesOf(
      const RegisteredSchema& schema);

  /// Finds the schema under the subject, and registers it if it is not there. Returns it with its
  /// id and its version.
  RegisteredSchema add(const std::string& subject, RegisteredSchema schema);

 private:
  /// Returns the answer's body, or nothing for the status 404.
  std::optional<std::string> call(const std::string& path, std::optional<std::string> body = {});
  std::optional<RegisteredSchema> version(const std::string& subject, int number);
  void addDependencies(const RegisteredSchema& schema, std::vector<std::string>& seen,
                       std::vector<std::pair<std::string, RegisteredSchema>>& found);

  RegistrySettings settings_;
  RetryPolicy retryPolicy_;
};

/// Keeps what a format has made of each schema, and for a few seconds why it could not. Only one
/// thread may call it.
template <class Key, class Parsed>
class SchemaCache {
 public:
  /// The result is valid until the next call. Throws what `load` does.
  template <class Load>
  Parsed& get(const Key& key, Load load) {
    constexpr std::size_t mostEntries = 1000;
    if (const auto found = parsed_.find(key); found != parsed_.end()) return *found->second;
    const auto now = std::chrono::steady_clock::now();
    if (const auto failed = failures_.find(key);
        failed != failures_.end() && now < failed->second.until)
      throw DecodeError{"{}", failed->second.message};
    if (parsed_.size() >= mostEntries) parsed_.clear();
    if (failures_.size() >= mostEntries) failures_.clear();
    try {
      return *parsed_.emplace(key, load()).first->second;
    } catch (const DecodeError& error) {
      failures_[key] = {error.describe(), now + std::chrono::seconds{5}};
      throw;
    }
  }

 private:
  struct Failure {
    std::string message;
    std::chrono::steady_clock::time_point until;
  };

  std::map<Key, std::unique_ptr<Parsed>> parsed_;
  std::map<Key, Failure> failures_;
};

/// The subject of a topic's values, by Confluent's default strategy.
inline std::string subjectOfValues(std::string_view topic) { return std::string{topic} + "-value"; }

}  // namespace osprey::detail
