# What osprey::tables needs.
pkg_check_modules(OspreyTables QUIET IMPORTED_TARGET sqlite3>=3.24 hiredis>=0.14)
set(osprey_tables_needs "SQLite 3.24 and hiredis 0.14, or later")
set(osprey_tables_FOUND ${OspreyTables_FOUND})
