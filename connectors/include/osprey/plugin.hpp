// The header for writing plugins, and for using them.
#pragma once

#include <osprey/dsl/plugins/plugins.hpp>
#include <osprey/osprey.hpp>
