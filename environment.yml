# All that `./dev run` and `./dev test` need, for any Linux and with no root. See docs/guide.md.
name: osprey
channels: [conda-forge]
dependencies:
  - cxx-compiler
  - cmake
  - ninja
  - pkg-config
  - git
  - mold
  # osprey::core
  - cli11
  - cppzmq
  - fmt
  - libabseil
  - libboost-devel
  - nlohmann_json
  - range-v3
  - re2
  - simdjson
  - tzdata
  - xxhash
  - yaml-cpp
  - zeromq
  - zlib
  - zstd
  # The optional components. conda-forge has no ZooKeeper client.
  - graphviz
  - libcurl
  - libhiredis
  - libparquet
  - libpq
  - libprotobuf
  - librdkafka
  - libsqlite
  - lua=5.4
  - pcre2
  - rocksdb
  # The tests
  - doctest
  - openssl
  - python
  - pyzmq
  - rapidcheck
