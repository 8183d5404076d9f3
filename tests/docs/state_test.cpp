// The example that docs/state.md quotes, word for word.
#include <cmath>

#include "recovery/runs.hpp"

namespace docs_state_test {

struct Payment {
  std::string customer;
  std::int64_t cents = 0;
};

struct OldAccount {
  double euros = 0;
};

struct Account {
  std::int64_t cents = 0;
};

osprey::StreamProducer<std::int64_t> balances(const osprey::StreamProducer<Payment>& payments) {
  return payments.groupByKey(&Payment::customer)
      .mapWithState(
          Account{},
          [](Account& account, const Payment& payment) { return account.cents += payment.cents; })
      .name("accounts")
      .migrateState<OldAccount>(
          [](OldAccount old) { return Account{std::llround(old.euros * 100)}; });
}

TEST_CASE("the manual's migration") {
  test::Runs runs;
  runs.run({{"ann"}}, [](const test::Text& names) {
    return names.groupByKey(std::identity{})
        .mapWithState(OldAccount{2.5},
                      [](OldAccount& /*account*/, std::string name) { return name; })
        .name("accounts");
  });
  const test::Strings lines = runs.run({{"ann", "ann"}}, [](const test::Text& names) {
    return balances(names.map([](const std::string& name) { return Payment{name, 7}; }))
        .map([](std::int64_t cents) { return std::to_string(cents); });
  });
  CHECK(lines == test::Strings{"257", "ann"});
}

}  // namespace docs_state_test
