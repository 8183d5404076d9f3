#include <fmt/format.h>
#include <fmt/ranges.h>

#include <osprey/dsl/changelog.hpp>
#include <osprey/dsl/record.hpp>

#include "pipeline/operator_entry.hpp"

namespace osprey::detail::pipeline {
namespace {

class ConnectionChecker {
 public:
  ConnectionChecker(const std::vector<OperatorEntry>& operators, std::vector<std::string>& mistakes)
      : mistakes_{&mistakes} {
    for (const OperatorEntry& each : operators) {
      byId_[each.id] = &each;
      ids_.push_back(each.id);
      anyInputsUnknown_ |= each.inputsUnknown;
    }
    for (const OperatorEntry& each : operators) checkInputs(each);
    for (const OperatorEntry& each : operators) visit(each);
    for (const OperatorEntry& each : operators) checkIsRead(each);
  }

  [[nodiscard]] const std::vector<const OperatorEntry*>& order() const { return order_; }

 private:
  void addMistake(const std::string& location, const OperatorEntry& at, std::string_view cause) {
    mistakes_->push_back(fmt::format("{}: {}: {}", location, at.id, cause));
  }

  void checkInputs(const OperatorEntry& step) {
    for (std::size_t index = 0; const Input& input : step.inputs) {
      if (byId_.contains(input.from)) {
        read_.insert(input.from);
        checkTypes(step, input, index);
      } else {
        addMistake(
            input.location, step,
            fmt::format("there is no operator '{}'{}", input.from, suggestion(input.from, ids_)));
        read_.insert(nearest(input.from, ids_));
      }
      ++index;
    }
    if (!step.spec || step.inputsUnknown) return;
    const std::size_t wanted = step.spec->inputs.size();
    const std::size_t given = step.inputs.size();
    if (wanted == 0 && given > 0) {
      addMistake(step.inputs.front().location, step,
                 step.spec->name + " is a source, and takes no input");
    } else if (wanted > 0 && given == 0) {
      addMistake(step.location, step,
                 "it is not connected: name the operator that it reads with 'input'");
    } else if (wanted > 1 && given != wanted) {
      addMistake(step.inputs.front().location, step,
                 fmt::format("{} takes {} inputs, and has {}", step.spec->name, wanted, given));
    }
  }

  void checkTypes(const OperatorEntry& step, const Input& input, std::size_t index) {
    const OperatorEntry& from = *byId_.at(input.from);
    if (!from.spec) return;
    try {
      const RecordType& given = *from.spec->output(input.output, from.id).type;
      if (!step.spec || step.spec->inputs.empty()) return;
      const RecordType& taken = *step.spec->inputs[std::min(index, step.spec->inputs.size() - 1)];
      if (isSameType(given, taken)) return;
      const auto isChangelog = [](const RecordType& type) {
        return isSameType(type, recordType<Upsert<std::string, Record>>);
      };
      if (isChangelog(given) || isChangelog(taken)) {
        return addMistake(
            input.location, step,
            isChangelog(given)
                ? fmt::format("{} gives a changelog, and this would take each change for a new "
                              "record. Use regroup, mapValues, joinChangelogs, upsertTable or "
                              "upsertKafka, or put updates or snapshot before it",
                              from.id)
                : fmt::format("it takes a changelog, but {} gives records: put latest or running "
                              "before it",
                              from.id));
      }
      addMistake(
          input.location, step,
          fmt::format("it takes records of type {}, but {} gives {}{}", taken.name(), from.id,
                      given.name() == taken.name() ? "another type named " : "", given.name()));
    } catch (const UsageError& error) {
      addMistake(input.location, step, error.what());
    }
  }

  void visit(const OperatorEntry& step) {
    if (!seen_.insert(&step).second) return;
    path_.push_back(step.id);
    for (const Input& input : step.inputs) {
      const auto again = std::ranges::find(path_, input.from);
      if (again != path_.end()) {
        addMistake(input.location, step,
                   fmt::format("it is in a cycle: {} -> {}", input.from,
                               fmt::join(path_.rbegin(), std::reverse_iterator{again}, " -> ")));
      } else if (byId_.contains(input.from)) {
        visit(*byId_.at(input.from));
      }
    }
    path_.pop_back();
    order_.push_back(&step);
  }

  void checkIsRead(const OperatorEntry& step) {
    if (anyInputsUnknown_ || !step.spec || step.spec->kind == PluginKind::Sink ||
        read_.contains(step.id))
      return;
    addMistake(step.location, step, "it is not connected: no operator has it as an input");
  }

  std::vector<std::string>* mistakes_;
  std::map<std::string, const OperatorEntry*> byId_;
  std::vector<std::string> ids_;
  bool anyInputsUnknown_ = false;
  std::set<std::string> read_;
  std::set<const OperatorEntry*> seen_;
  std::vector<std::string> path_;  // each is an input of the one before
  std::vector<const OperatorEntry*> order_;
};

}  // namespace

std::vector<const OperatorEntry*> sortOperators(const std::vector<OperatorEntry>& operators,
                                                std::vector<std::string>& mistakes) {
  return ConnectionChecker{operators, mistakes}.order();
}

}  // namespace osprey::detail::pipeline
