// Reads and writes Avro on Kafka, with `avro()` on a source or a sink. Link to osprey::avro.
#pragma once

#include <osprey/kafka.hpp>
