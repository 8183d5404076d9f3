// Key-value tables on SQLite or Redis. Link to osprey::tables.
#pragma once

#include <osprey/osprey.hpp>
#include <osprey/tables/look_up.hpp>
#include <osprey/tables/write_table.hpp>
