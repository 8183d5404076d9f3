// The exceptions that Osprey throws.
#pragma once

#include <stdexcept>

namespace osprey {

/// Any failure: a refused plan, unreadable input, or an exception from the user's own code.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The program was called wrongly: a bad flag, argument or configuration value.
class UsageError : public Error {
 public:
  using Error::Error;
};

}  // namespace osprey
