// Posts records to an HTTP server. Link to osprey::http.
#pragma once

#include <osprey/http/write_http.hpp>
#include <osprey/osprey.hpp>
