// Reads and writes Kafka topics. Link to osprey::kafka.
#pragma once

#include <osprey/kafka/read_kafka.hpp>
#include <osprey/kafka/write_kafka.hpp>
#include <osprey/osprey.hpp>
