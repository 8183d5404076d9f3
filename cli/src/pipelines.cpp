#include "pipelines.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <filesystem>
#include <osprey/pipelines.hpp>

#include "formatting.hpp"

namespace osprey::cli {
namespace {

/// A pipeline is a program whose first configuration file lists its operators.
int runWith(std::string_view command, const std::vector<std::string>& arguments,
            const std::function<void(Environment&)>& build) {
  const std::string usage = fmt::format("osprey {} FILE", command);
  const bool wantsHelp =
      !arguments.empty() && (arguments.front() == "--help" || arguments.front() == "-h");
  if (arguments.empty() || (arguments.front().starts_with('-') && !wantsHelp))
    throw UsageError{fmt::format("usage: {} [FLAGS], with the file first", usage)};
  std::vector<const char*> argv{usage.c_str()};
  if (!wantsHelp) argv.push_back("--config");
  for (const std::string& argument : arguments) argv.push_back(argument.c_str());
  return detail::runPipelineFile(argv, [&](Environment& env) {
    const std::string name = std::filesystem::path{arguments.front()}.stem();
    env.config().addDefaults(Config{}.set("osprey.name", name));
    addBuiltInPlugins(env.plugins());
    build(env);
  });
}

Json describePlugin(const detail::PluginSpec& spec) {
  Json plugin{{"name", spec.name},       {"kind", detail::nameOf(spec.kind)},
              {"help", spec.help},       {"library", spec.library},
              {"inputs", Json::array()}, {"outputs", Json::array()},
              {"uses", Json::array()},   {"properties", Json::array()}};
  for (const detail::RecordType* type : spec.inputs) plugin["inputs"].push_back(type->name());
  for (const auto& [name, type, help] : spec.outputs)
    plugin["outputs"].push_back({{"name", name}, {"type", type->name()}, {"help", help}});
  for (const auto& [kind, name, offset] : spec.resources)
    plugin["uses"].push_back({{"kind", kind}, {offset ? "property" : "name", name}});
  for (const detail::PropertySpec& each : spec.properties) {
    plugin["properties"].push_back({{"name", each.name},
                                    {"type", each.expected()},
                                    {"required", each.required},
                                    {"default", spec.defaultOf(each)},
                                    {"help", each.help}});
  }
  return plugin;
}

std::string formatPlugin(const Json& plugin) {
  std::vector<std::string> inputs;
  for (const Json& type : plugin.at("inputs")) inputs.push_back(printable(type));
  const Json& outputs = plugin.at("outputs");
  std::string text = fmt::format(
      "{}: a {}{}{}\n", printable(plugin.at("name")), printable(plugin.at("kind")),
      inputs.empty() ? "" : fmt::format(" that takes {}", fmt::join(inputs, " and ")),
      outputs.empty()
          ? ""
          : (inputs.empty() ? " of " : " and gives ") + printable(outputs[0].at("type")));
  if (!printable(plugin.at("help")).empty())
    text += fmt::format("  {}.\n", printable(plugin.at("help")));
  for (const Json& output : outputs) {
    if (printable(output.at("name")).empty()) continue;
    text += fmt::format("  Side output {}, of {}. {}\n", printable(output.at("name")),
                        printable(output.at("type")), printable(output.at("help")));
  }
  for (const Json& used : plugin.at("uses")) {
    text += fmt::format("  Uses the {} {}.\n", printable(used.at("kind")),
                        used.contains("name")
                            ? printable(used.at("name"))
                            : "that the property " + printable(used.at("property")) + " names");
  }
  if (plugin.at("properties").empty()) return text;
  const Column name{"  PROPERTY", [](const Json& row) { return "  " + printable(row.at("name")); },
                    false};
  const Column fallback{"DEFAULT",
                        [](const Json& row) {
                          return row.at("required") == true ? "required"
                                                            : printable(row.at("default"));
                        },
                        false};
  return text + table({name, column("TYPE", "type"), fallback, column("MEANING", "help")},
                      plugin.at("properties"));
}

std::string formatChanges(const Json& operators) {
  const Column properties{"PROPERTIES",
                          [](const Json& row) {
                            return printable(fmt::to_string(fmt::join(
                                row.at("properties").get<std::vector<std::string>>(), ", ")));
                          },
                          false};
  return table(
      {column("OPERATOR", "id"), column("CHANGE", "change"), column("STATE", "state"), properties},
      operators);
}

}  // namespace

int runPipeline(const Invocation& invocation) {
  return runWith("run", invocation.arguments, addOperators);
}

int checkPipeline(const Invocation& invocation) {
  Invocation own = invocation;
  own.json = std::erase(own.arguments, "--json") > 0;
  return runWith("check", own.arguments, [&](Environment& env) {
    try {
      addOperators(env);
    } catch (const UsageError& error) {
      const auto* several = dynamic_cast<const detail::UsageErrors*>(&error);
      show(own, {{"mistakes", several != nullptr ? Json(several->lines()) : Json{error.what()}}},
           "");
      throw;
    }
    std::ranges::for_each(detail::ConfigAccess::unused(env.config()), detail::logWarning);
    show(own, {{"mistakes", Json::array()}}, own.arguments.front() + " has no mistakes\n");
    throw detail::NothingToRun{};
  });
}

int applyPipeline(const Invocation& invocation) {
  const std::string& file = invocation.arguments.front();
  // The job reads the file, and so could not read this command's stdin or pipe.
  std::error_code missing;
  const std::filesystem::path path = std::filesystem::canonical(file, missing);
  if (!std::filesystem::is_regular_file(path, missing))
    throw UsageError{fmt::format("cannot read '{}': there is no such regular file", file)};
  const bool isDryRun = !invocation.options.at("--dry-run").empty();
  const JobClient job = JobClient::find(invocation.job);
  detail::Connection connection =
      job.open({{"command", "apply"}, {"file", path}, {"dryRun", isDryRun}});
  Json answer;
  try {
    answer = job.receive(connection, std::nullopt);
    if (!invocation.json) print(formatChanges(answer.at("operators")));
    for (const Json& warning : answer.at("warnings"))
      detail::logWarning(warning.get<std::string>());
    answer.update(job.receive(connection, std::nullopt));
  } catch (const Error&) {
    if (job.tryStatus().value_or(Json::object()).value("state", "") == "running")
      detail::logInfo(fmt::format("job {} goes on with its old plan", job.id()));
    throw;
  }
  return show(
      invocation, answer,
      answer.at("applied") == true
          ? fmt::format("job {} goes on with the new plan. If it stops, resume it with '{}'\n",
                        job.id(), file)
      : isDryRun ? "this was a dry run, so nothing has been changed\n"
                 : "the job has this plan already\n");
}

int listPlugins(const Invocation& invocation) {
  Plugins plugins;
  const std::string& library = invocation.options.at("--library");
  library.empty() ? addBuiltInPlugins(plugins) : void(plugins.load(library));
  auto specs = specsOf(plugins);
  if (!invocation.arguments.empty()) {
    std::erase_if(specs,
                  [&](const auto& spec) { return spec->name != invocation.arguments.front(); });
    if (specs.empty())
      detail::findPlugin(plugins, std::nullopt, invocation.arguments.front());  // throws
  }
  std::ranges::stable_sort(specs, {}, &detail::PluginSpec::kind);
  Json all = Json::array();
  std::vector<std::string> texts;
  for (const auto& spec : specs) {
    all.push_back(describePlugin(*spec));
    texts.push_back(formatPlugin(all.back()));
  }
  return show(invocation, all, fmt::to_string(fmt::join(texts, "\n")));
}

}  // namespace osprey::cli
