# What keeping tables in PostgreSQL needs.
pkg_check_modules(OspreyPostgres QUIET IMPORTED_TARGET libpq>=12)
set(osprey_postgresql_needs "libpq 12 or later")
set(osprey_postgresql_FOUND ${OspreyPostgres_FOUND})
