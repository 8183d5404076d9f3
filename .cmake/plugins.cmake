# What osprey::plugins needs.
pkg_check_modules(OspreyRe2 QUIET IMPORTED_TARGET re2)
set(osprey_plugins_needs "RE2")
set(osprey_plugins_FOUND ${OspreyRe2_FOUND})
