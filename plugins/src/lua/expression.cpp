#include "lua/expression.hpp"

#include <osprey/detail/values/text.hpp>

#include "lua/field_values.hpp"
#include "lua/times.hpp"

namespace osprey::detail::builtin::lua {
namespace {

Translation translateChecked(const std::string& text) {
  Sandbox sandbox;
  const auto require = [&](const std::string& chunk) {
    if (const std::string message = sandbox.load(chunk); !message.empty()) {
      const bool hasOtherSyntax = message.find("near '!'") != std::string::npos ||
                                  message.find("near '='") != std::string::npos ||
                                  message.find("near '&'") != std::string::npos ||
                                  message.find("near '|'") != std::string::npos;
      throw Error{fmt::format("{} is not a Lua expression: {}{}", quoteForMessage(text), message,
                              hasOtherSyntax ? ". Lua has ==, ~=, and, or and not" : "")};
    }
  };
  require("return " + text);
  require("return (" + text + "\n)");
  Translation translation = translate(text);
  require(translation.chunk);
  return translation;
}

}  // namespace

class Expression::Evaluator {
 public:
  explicit Evaluator(const Source& source)
      : source_{&source}, sandbox_{readerOfStrings(source.formats)} {
    if (!sandbox_.load(source.translation.chunk).empty()) throw std::bad_alloc{};
    for (const Argument& argument : source.translation.arguments) {
      inputs_.push_back({{source.operatorName, argument.field},
                         FieldLookup{argument.field},
                         ValueReader{source.formats.overrides, source.formats.defaults},
                         argument.use});
      inputs_.back().reader.field = hashOfField(argument.field);
    }
  }

  const Value& onlyField(const Record& record) { return inputs_.front().find(record); }

  /// Leaves the result on top of the stack, above the chunk.
  lua_State* evaluate(const Record& record, PreviousTimes* previous = nullptr) {
    sandbox_.format = 0;
    sandbox_.previousTimes = previous;
    sandbox_.nextTimeField = firstTimeField_;
    lua_State* const state = sandbox_.state();
    lua_settop(state, 1);
    record_ = &record;
    lua_pushcfunction(state, run);
    lua_pushlightuserdata(state, this);
    lua_pushvalue(state, 1);
    if (const std::string message = sandbox_.call(2); !message.empty()) refuse(message);
    return state;
  }

  /// Returns the field that the last evaluation has only passed on, as `coalesce` does, if it has
  /// given this number. That keeps the field's digits.
  const Value* fieldWithNumber(const Meaning& number) {
    for (Input& input : inputs_) {
      Meaning own;
      if (input.use == Use::AsIs && input.value.isAsWritten() &&
          numberIfCellIsOne(input.value, sandbox_.scratch).kind == Value::Kind::Number &&
          input.reader.readIfShortNumber(input.value, own) && own.kind == number.kind &&
          own.real == number.real)
        return &input.value;
    }
    return nullptr;
  }

  [[noreturn]] void refuse(std::string_view message) const {
    const bool isAboutNull = message.find(" nil") != std::string_view::npos &&
                             message.find("to call") == std::string_view::npos;
    const DecodeError error{"the expression {} fails: {}", quoteForMessage(source_->text), message};
    if (!isAboutNull) throw DecodeError{error};
    throw NilError{DecodeError{
        "{}. A field that is empty or missing is nil, and coalesce(field, 0) replaces that",
        error.what()}};
  }

 private:
  struct Input {
    FieldFinder find;
    /// Does not warn, and so is used for a name that may be a variable.
    FieldLookup lookUp;
    ValueReader reader;
    Use use;
    Value value{};
  };

  static ValueReader readerOfStrings(Formats formats) {
    formats.defaults.timeZone = formats.zone;
    return ValueReader{std::move(formats.overrides), std::move(formats.defaults)};
  }

  /// The arguments are the evaluator and the chunk. Pushing a field may fail, so it is done here,
  /// within the protected call.
  static int run(lua_State* state) {
    Evaluator& self = *static_cast<Evaluator*>(lua_touserdata(state, 1));
    const Translation& translation = self.source_->translation;
    luaL_checkstack(state, static_cast<int>(self.inputs_.size()) + LUA_MINSTACK, nullptr);
    for (Input& input : self.inputs_) {
      const Value* const value = self.sandbox_.guarded([&] {
        return translation.hasOwnVariables ? input.lookUp(*self.record_)
                                           : &input.find(*self.record_);
      });
      input.value = value != nullptr ? *value : Value{};
      input.reader.previous = self.sandbox_.previousTimes;
      if (self.sandbox_.format == 0) self.sandbox_.format = input.value.format;
      pushField(state, input.value, input.use, input.reader);
    }
    if (translation.takesRecord) pushRecord(state, *self.record_);
    lua_call(state, lua_gettop(state) - 2, 1);
    return 1;
  }

  const Source* source_;
  Sandbox sandbox_;
  std::vector<Input> inputs_;
  FieldHash firstTimeField_ = hashOfField(source_->text, 0);
  const Record* record_ = nullptr;
};

void checkExpression(const std::string& text) { translateChecked(text); }

Expression::Expression(std::string text, std::string operatorName, Formats formats) {
  Translation translation = translateChecked(text);
  source_ = std::make_shared<const Source>(
      Source{std::move(text), std::move(operatorName), std::move(formats), std::move(translation)});
}

Expression::Expression(const Expression& other) : source_{other.source_} {}
Expression::Expression(Expression&& other) noexcept = default;
Expression::~Expression() = default;

std::optional<Names> Expression::fields() const {
  if (source_->translation.takesRecord) return std::nullopt;
  Names names;
  for (const Argument& argument : source_->translation.arguments) names.push_back(argument.field);
  return names;
}

Expression::Evaluator& Expression::evaluator() {
  if (!evaluator_) evaluator_ = std::make_unique<Evaluator>(*source_);
  return *evaluator_;
}

Value Expression::valueFor(const Record& record, PreviousTimes* previous) {
  if (source_->translation.isOneField) return evaluator().onlyField(record);
  lua_State* const state = evaluator().evaluate(record, previous);
  const Meaning result = meaningAt(state, -1);
  if (result.kind == Meaning::Kind::Real) {
    if (const Value* const field = evaluator().fieldWithNumber(result)) return *field;
  }
  if (result.kind == Meaning::Kind::Text)
    return Value::ofText(Value::Kind::String, textArgument(state, -1));
  if (result.kind == Meaning::Kind::Null && !lua_isnil(state, -1))
    evaluator().refuse(fmt::format("a field cannot hold a {}", luaL_typename(state, -1)));
  try {
    return result.toValue();
  } catch (const DecodeError& error) {
    evaluator().refuse(fmt::format("its result {}", error.what()));
  }
}

bool Expression::isTrueFor(const Record& record) {
  return lua_toboolean(evaluator().evaluate(record), -1) != 0;
}

}  // namespace osprey::detail::builtin::lua
