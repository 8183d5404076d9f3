# Gets the tools and libraries for ./dev: with apt on Debian 12 and 13 and Ubuntu 24.04, and from
# conda-forge on any other Linux, or where there is no root. OSPREY_CONDA=1 chooses conda-forge.

codename=$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release 2>/dev/null || true)
boost_package=libboost-dev
if [[ $codename == bookworm ]]; then boost_package=libboost1.81-dev; fi

readonly build_packages=(
  g++ cmake ninja-build mold pkgconf git python3 dpkg-dev file
  "$boost_package" librange-v3-dev libzmq3-dev cppzmq-dev libyaml-cpp-dev libfmt-dev
  libcli11-dev libxxhash-dev nlohmann-json3-dev libsimdjson-dev libabsl-dev zlib1g-dev libzstd-dev
  libcurl4-openssl-dev librdkafka-dev libsqlite3-dev libhiredis-dev libgraphviz-dev librocksdb-dev
  libre2-dev liblua5.4-dev libpcre2-dev tzdata libzookeeper-mt-dev doctest-dev librapidcheck-dev python3-zmq logrotate openssl
)
# For Protobuf, PostgreSQL and Parquet, which `./dev run` leaves out unless its sample needs them.
readonly platform_packages=(libprotobuf-dev libprotoc-dev protobuf-compiler libpq-dev libssl-dev python3-venv zstd)
readonly java_packages=(default-jdk-headless maven python3)
readonly lint_packages=(clang-19 clang-format-19 clang-tidy-22 libclang-rt-19-dev)
readonly bench_packages=(time "${java_packages[@]}")
readonly service_packages=("${java_packages[@]}" iproute2 kcat postgresql redis-server zookeeper chromium chromium-driver python3-selenium)

log() { printf 'dev: %s\n' "$*" >&2; }

uses_apt() { [[ -z ${OSPREY_CONDA:-} && $codename =~ ^(bookworm|trixie|noble)$ ]]; }

missing_packages() {
  local package
  for package; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || echo "$package"
  done
}

# A person at a terminal may be asked for a password, if their groups allow sudo.
can_be_root() {
  ((EUID == 0)) || sudo -n true 2>/dev/null ||
    { [[ -t 0 && " $(id -Gn) " =~ \ (sudo|wheel|admin)\  ]] && command -v sudo >/dev/null; }
}

install() {
  uses_apt || return 0
  local missing as_root=()
  mapfile -t missing < <(missing_packages "$@" | sort -u)
  ((${#missing[@]} > 0)) || return 0
  can_be_root || { log "installing these needs root: ${missing[*]}"; exit 1; }
  log "installing ${missing[*]}"
  ((EUID == 0)) || as_root=(sudo)
  "${as_root[@]}" apt-get update -qq >&2
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2
}

# Debian has no Apache Arrow, so its libraries come from Apache's wheel, which is in the same folder
# as the Python packages that the tests compare with.
install_wheels() {
  local folder=$root/build/wheels wanted=$root/.ci/requirements.txt
  if cmp -s "$wanted" "$folder/requirements.txt"; then return; fi
  log "installing $(xargs <"$wanted")"
  rm -rf "$folder"
  "$(uses_apt && echo /usr/bin/)python3" -m venv "$folder/venv"
  "$folder/venv/bin/pip" install --quiet --disable-pip-version-check --no-compile --target "$folder" -r "$wanted" >&2
  cp "$wanted" "$folder"
}

# Runs ./dev again, with these arguments, in an environment made from environment.yml.
enter_conda_if_needed() {
  if uses_apt && { [[ -z $(missing_packages "${build_packages[@]}") ]] || can_be_root; }; then return; fi
  export OSPREY_CONDA=1
  local prefix=$root/build/conda tool
  if [[ ${CONDA_PREFIX:-} == "$prefix" ]]; then return; fi
  if ! tool=$(command -v micromamba || command -v mamba || command -v conda); then
    if command -v cmake >/dev/null; then return; fi  # the user has the libraries from elsewhere
    log "this needs root on Debian 12, Debian 13 or Ubuntu 24.04, or else micromamba, mamba or conda on the PATH"
    exit 1
  fi
  if ! cmp -s "$root/environment.yml" "$prefix/environment.yml"; then
    log "installing environment.yml in $prefix"
    rm -rf "$prefix"
    "$tool" env create --yes --quiet --prefix "$prefix" --file "$root/environment.yml" >&2
    cp "$root/environment.yml" "$prefix"
  fi
  [[ -d /usr/share/zoneinfo ]] || export TZDIR=${TZDIR:-$prefix/share/zoneinfo}
  local unbuffered=()
  if [[ $tool == */conda ]]; then unbuffered=(--no-capture-output); fi
  exec "$tool" run "${unbuffered[@]}" --prefix "$prefix" bash "$root/dev" "$@"
}
