// The one header that a program needs.
#pragma once

#include <osprey/connectors/inlet.hpp>
#include <osprey/connectors/named_streams.hpp>
#include <osprey/connectors/parse_timestamp.hpp>
#include <osprey/connectors/read_files.hpp>
#include <osprey/connectors/write_files.hpp>
#include <osprey/connectors/zmq.hpp>
#include <osprey/dsl/dsl.hpp>
