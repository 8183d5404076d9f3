// The one header that a program needs.
#pragma once

#include <osprey/connectors/inlet.hpp>
#include <osprey/connectors/read_lines.hpp>
#include <osprey/dsl/dsl.hpp>
