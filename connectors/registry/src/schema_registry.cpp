#include "registry/schema_registry.hpp"

#include <re2/re2.h>

#include <future>
#include <nlohmann/json.hpp>

#include "http/client.hpp"
#include "http/url.hpp"

namespace osprey::detail {
namespace {

using Json = nlohmann::json;

std::string pathOfSubject(const std::string& subject) {
  return "/subjects/" + http::percentEncoded(subject);
}

template <class Read>
auto readAnswer(const std::string& body, const RetryPolicy& policy, Read read) {
  try {
    return read(Json::parse(body));
  } catch (const Json::exception& error) {
    throw Error{fmt::format("{} does not answer as a schema registry does: {}", policy.server,
                            error.what())};
  }
}

RegisteredSchema schemaOfAnswer(const Json& json) {
  // An answer leaves out the type if it is Avro.
  const auto type = json.find("schemaType");
  RegisteredSchema schema{
      type != json.end() && type->is_string() ? type->get<std::string>() : "AVRO",
      json.at("schema"),
      {},
      json.value("id", 0U),
      json.value("version", 0)};
  for (const Json& each : json.value("references", Json{}))
    schema.references.push_back({each.at("name"), each.at("subject"), each.at("version")});
  return schema;
}

std::string requestFor(const RegisteredSchema& schema) {
  Json json{{"schemaType", schema.type}, {"schema", schema.text}, {"references", Json::array()}};
  for (const auto& [name, subject, version] : schema.references)
    json["references"].push_back({{"name", name}, {"subject", subject}, {"version", version}});
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

}  // namespace

SchemaRegistry::SchemaRegistry(RegistrySettings settings, std::string_view format)
    : settings_{std::move(settings)},
      retryPolicy_{{}, settings_.timeout, settings_.section + ".timeout", settings_.givesUp} {
  const std::string key = settings_.section + ".registry.url";
  if (settings_.url.empty())
    throw UsageError{fmt::format("{} needs a schema registry: set {}", format, key)};
  while (settings_.url.ends_with('/')) settings_.url.pop_back();
  try {
    retryPolicy_.server = "the schema registry at " + http::Url{settings_.url}.origin();
  } catch (const Error& error) {
    throw UsageError{fmt::format("{}: {}", key, error.what())};
  }
}

std::optional<std::string> SchemaRegistry::call(const std::string& path,
                                                std::optional<std::string> body) {
  http::Request request{.url = settings_.url + path, .body = std::move(body)};
  request.headers = {"Accept: application/vnd.schemaregistry.v1+json, application/json"};
  if (request.body)
    request.headers.emplace_back("Content-Type: application/vnd.schemaregistry.v1+json");
  for (const auto& [name, value] : settings_.headers) {
    request.headers.push_back(fmt::format("{}: {}", name, value));
    if (request.headers.back().find_first_of("\r\n") != std::string::npos)
      throw Error{fmt::format("the header {} of the schema registry has a line break", name)};
  }
  http::Response response;
  retryPolicy_.retry([&](Duration wait) {
    std::promise<http::Response> answer;
    http::Client client{retryPolicy_.server,
                        {.timeout = wait, .caFile = settings_.caFile, .callerRetries = true}};
    client.send(request, [&](http::Response given) { answer.set_value(std::move(given)); });
    response = answer.get_future().get();
    if (response.isTemporary) throw Outage{response.failure};
  });
  if (response.failure.empty()) return std::move(response.body);
  // A wrong URL gives 404 too, but not one of the registry's own codes, such as 40403.
  if (response.status == 404 && RE2::PartialMatch(response.failure, R"("error_code" *: *404\d\d)"))
    return std::nullopt;
  if (response.status == 404)
    throw Error{fmt::format("{}.registry.url has no schema registry: {}", settings_.section,
                            response.failure)};
  throw Error{fmt::format("{} refuses the request for {}: {}", retryPolicy_.server, path,
                          response.failure)};
}

RegisteredSchema SchemaRegistry::schemaWithId(std::uint32_t id, std::string_view type) {
  const bool isValid = std::in_range<std::int32_t>(id);
  const auto body = isValid ? call(fmt::format("/schemas/ids/{}", id)) : std::nullopt;
  if (!body) throw DecodeError{"{} has no schema with its id {}", retryPolicy_.server, id};
  RegisteredSchema schema = readAnswer(*body, retryPolicy_, schemaOfAnswer);
  if (schema.type != type)
    throw DecodeError{"its schema {} is of the type {}, and it is read as {}", id, schema.type,
                      type};
  return schema;
}

std::optional<RegisteredSchema> SchemaRegistry::version(const std::string& subject, int number) {
  const auto body = call(fmt::format("{}/versions/{}", pathOfSubject(subject), number));
  if (!body) return std::nullopt;
  return readAnswer(*body, retryPolicy_, schemaOfAnswer);
}

std::vector<RegisteredSchema> SchemaRegistry::newestVersions(const std::string& subject,
                                                             std::size_t most) {
  auto numbers = readAnswer(call(pathOfSubject(subject) + "/versions").value_or("[]"), retryPolicy_,
                            [](const Json& json) { return json.get<std::vector<int>>(); });
  std::ranges::sort(numbers, std::greater{});
  numbers.resize(std::min(most, numbers.size()));
  std::vector<RegisteredSchema> versions;
  for (const int number : numbers) {
    if (auto found = version(subject, number)) versions.push_back(std::move(*found));
  }
  return versions;
}

std::vector<std::pair<std::string, RegisteredSchema>> SchemaRegistry::dependenciesOf(
    const RegisteredSchema& schema) {
  std::vector<std::string> seen;
  std::vector<std::pair<std::string, RegisteredSchema>> found;
  addDependencies(schema, seen, found);
  return found;
}

void SchemaRegistry::addDependencies(const RegisteredSchema& schema, std::vector<std::string>& seen,
                                     std::vector<std::pair<std::string, RegisteredSchema>>& found) {
  constexpr std::size_t mostReferences = 100;
  for (const auto& [name, subject, number] : schema.references) {
    if (std::ranges::count(seen, name) > 0) continue;
    seen.push_back(name);
    if (seen.size() > mostReferences)
      throw DecodeError{"its schema refers to more than {} others", mostReferences};
    std::optional<RegisteredSchema> used = version(subject, number);
    if (!used)
      throw DecodeError{"its schema refers to version {} of '{}', which is missing", number,
                        subject};
    addDependencies(*used, seen, found);
    found.emplace_back(name, std::move(*used));
  }
}

RegisteredSchema SchemaRegistry::add(const std::string& subject, RegisteredSchema schema) {
  const std::string path = pathOfSubject(subject);
  std::optional<std::string> body = call(path, requestFor(schema));
  if (!body && settings_.registers && call(path + "/versions", requestFor(schema)))
    body = call(path, requestFor(schema));
  if (!body) {
    throw Error{fmt::format("{} does not have the sink's schema under '{}'{}: {}",
                            retryPolicy_.server, subject,
                            settings_.registers ? "" : ", and register is false", schema.text)};
  }
  readAnswer(*body, retryPolicy_, [&](const Json& json) {
    schema.id = json.at("id");
    schema.version = json.at("version");
  });
  return schema;
}

}  // namespace osprey::detail
