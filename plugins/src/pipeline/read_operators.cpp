#include <fmt/format.h>

#include "pipeline/steps.hpp"

namespace osprey::detail::pipeline {
namespace {

constexpr std::size_t mostOperators = 1000;

std::optional<PluginKind> kindIn(const Setting& setting) {
  if (!setting.exists()) return std::nullopt;
  using enum PluginKind;
  for (const PluginKind kind : {Source, Transform, Sink}) {
    if (setting.text() == nameOf(kind)) return kind;
  }
  setting.refuse("source, transform or sink");
}

/// Reads one operator, whose keys are under its id.
class OperatorReader {
 public:
  OperatorReader(const std::string& id, const Config& own, std::vector<std::string>& mistakes)
      : listed_{id}, own_{own}, all_{ConfigAccess::at(own_, id)}, mistakes_{&mistakes} {
    const Setting plugin = all_.child("plugin");
    listed_.place = plugin.exists() ? plugin.origin() : ConfigAccess::entries(own_).front().origin;
  }

  Listed read(const Plugins& plugins) {
    listed_.garbled = !attempt([&] { checkKeys(); });
    if (listed_.garbled) return listed_;
    listed_.garbled = !attempt([&] { readInputs(); }) || misspelt_;
    attempt([&] { findSpec(plugins); });
    attempt([&] {
      const Setting tasks = all_.child("parallelism");
      if (tasks.exists() && !tasks.isNull()) listed_.parallelism = tasks.integer(1, maxParallelism);
    });
    if (!listed_.spec) return listed_;
    const std::string& id = listed_.id;
    const Config properties = ConfigAccess::take(own_, id + ".properties", id);
    static_cast<void>(listed_.spec->read(properties, id, listed_.place, *mistakes_));
    listed_.properties = ConfigAccess::take(properties, id, "");
    return listed_;
  }

 private:
  template <class Step>
  bool attempt(Step step) {
    try {
      step();
      return true;
    } catch (const UsageError& error) {
      mistakes_->emplace_back(error.what());
      return false;
    }
  }

  [[noreturn]] void refuse(const std::string& place, std::string_view cause) const {
    throw UsageError{fmt::format("{}: {}: {}", place, listed_.id, cause)};
  }

  void checkKeys() {
    const auto isOdd = [](unsigned char each) { return each < ' ' || each == '.' || each == '/'; };
    if (listed_.id.empty() || std::ranges::any_of(listed_.id, isOdd))
      refuse(listed_.place, "the name of an operator is one line, with no dot or slash");
    const std::vector<std::string> known{"plugin", "kind",        "input",
                                         "inputs", "parallelism", "properties"};
    for (const std::string& name : all_.names()) {
      if (std::ranges::count(known, name.substr(0, name.find('.'))) > 0) continue;
      const bool near = isNearMiss(name, nearest(name, known));
      misspelt_ |= near;
      attempt([&] {
        refuse(
            all_.child(name).origin(),
            fmt::format("unknown key '{}'{}", name,
                        near ? suggestion(name, known) : "; a property goes under 'properties'"));
      });
    }
  }

  void readInputs() {
    const Setting one = all_.child("input");
    const Setting several = all_.child("inputs");
    if (one.exists() && several.exists()) refuse(several.origin(), "it has both input and inputs");
    if (!one.exists() && !several.exists()) return;
    for (const Setting& item : (one.exists() ? one : several).oneOrMore()) {
      const std::string text = item.text();
      const std::size_t dot = text.find('.');
      listed_.inputs.push_back({text.substr(0, dot),
                                dot == std::string::npos ? "" : text.substr(dot + 1),
                                item.origin()});
    }
  }

  void findSpec(const Plugins& plugins) {
    if (!all_.child("plugin").exists()) refuse(listed_.place, "it has no plugin");
    const std::string name = all_.child("plugin").text();
    const std::optional<PluginKind> kind = kindIn(all_.child("kind"));
    try {
      listed_.spec = findPlugin(plugins, kind, name);
    } catch (const UsageError& error) {
      refuse(listed_.place, error.what());
    }
  }

  Listed listed_;
  Config own_;
  Setting all_;
  std::vector<std::string>* mistakes_;
  bool misspelt_ = false;
};

}  // namespace

std::vector<Listed> readOperators(const Config& config, const Plugins& plugins,
                                  std::vector<std::string>& mistakes) {
  const Setting section = ConfigAccess::at(config, "operators");
  if (!section.exists() || section.isNull() || section.paths().empty()) {
    for (const auto& [key, value, origin] : ConfigAccess::list(config)) {
      if (const std::string top = key.substr(0, key.find('.')); isNearMiss(top, "operators"))
        throw UsageError{
            fmt::format("{}: unknown key '{}'; did you mean 'operators'?", origin, top)};
    }
    throw UsageError{
        "the pipeline has no operators: list them by name under the key 'operators', each with its "
        "plugin"};
  }
  const std::vector<std::string> ids = section.names();
  if (ids.size() > mostOperators) {
    throw UsageError{fmt::format("{}: a pipeline can have at most {} operators", section.origin(),
                                 mostOperators)};
  }
  std::vector<Listed> operators;
  for (const std::string& id : ids) {
    const Config own = ConfigAccess::take(config, "operators." + id, id);
    operators.push_back(OperatorReader{id, own, mistakes}.read(plugins));
  }
  return operators;
}

}  // namespace osprey::detail::pipeline
