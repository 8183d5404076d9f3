# What keeping state on disk needs.
pkg_check_modules(OspreyRocksDb QUIET IMPORTED_TARGET rocksdb>=7.8)
set(osprey_rocksdb_needs "RocksDB 7.8 or later")
set(osprey_rocksdb_FOUND ${OspreyRocksDb_FOUND})
