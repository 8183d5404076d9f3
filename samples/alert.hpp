// The record of the named stream "alerts", from alert_feed to alert_digest.
#pragma once

#include <osprey/osprey.hpp>

struct Alert {
  std::string symbol;
  double volume = 0;
};
OSPREY_FIELDS(Alert, symbol, volume);
