// The whole typed front: streams, operators, aggregators and records.
#pragma once

#include <osprey/dsl/aggregators/basic.hpp>
#include <osprey/dsl/aggregators/distinct.hpp>
#include <osprey/dsl/aggregators/ranking.hpp>
#include <osprey/dsl/operators/aggregate.hpp>
#include <osprey/dsl/operators/collect.hpp>
#include <osprey/dsl/operators/filter.hpp>
#include <osprey/dsl/operators/flat_map.hpp>
#include <osprey/dsl/operators/from.hpp>
#include <osprey/dsl/operators/generate.hpp>
#include <osprey/dsl/operators/group_by.hpp>
#include <osprey/dsl/operators/group_by_key.hpp>
#include <osprey/dsl/operators/map.hpp>
#include <osprey/dsl/operators/map_with_state.hpp>
#include <osprey/dsl/operators/print.hpp>
#include <osprey/dsl/operators/routing.hpp>
#include <osprey/dsl/operators/to.hpp>
#include <osprey/dsl/operators/transform.hpp>
#include <osprey/dsl/operators/try_map.hpp>
#include <osprey/dsl/records/calendar.hpp>
#include <osprey/dsl/run.hpp>
