#include "transfer.hpp"

#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>
#include <cstdlib>

namespace osprey::detail::http {

// NOLINTBEGIN(*-vararg, google-runtime-int): this is libcurl's interface
Transfer::Transfer(const Request& request, const Url& target, const Url& home,
                   const HttpOptions& options) {
  using namespace std::chrono;
  CURL* easy = handle();
  if (easy == nullptr) throw std::bad_alloc{};
  curl_easy_setopt(easy, CURLOPT_URL, target.part(CURLUPART_URL).c_str());
  curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(easy, CURLOPT_USERAGENT, "osprey");
  curl_easy_setopt(easy, CURLOPT_ACCEPT_ENCODING, "");
  curl_easy_setopt(easy, CURLOPT_TIMEOUT_MS,
                   static_cast<long>(ceil<milliseconds>(options.timeout).count()));
  curl_easy_setopt(easy, CURLOPT_ERRORBUFFER, error_.data());
  curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, receive);
  curl_easy_setopt(easy, CURLOPT_WRITEDATA, this);
  if (target.isLoopback()) curl_easy_setopt(easy, CURLOPT_PROXY, "");
  // If a reused connection closes with no response, libcurl sends the request again by itself.
  curl_easy_setopt(easy, CURLOPT_FRESH_CONNECT, request.mayRepeat ? 0L : 1L);
  curl_easy_setopt(easy, CURLOPT_FORBID_REUSE, request.mayRepeat ? 0L : 1L);
  if (request.body) {
    curl_easy_setopt(easy, CURLOPT_POSTFIELDSIZE_LARGE,
                     static_cast<curl_off_t>(request.body->size()));
    curl_easy_setopt(easy, CURLOPT_POSTFIELDS, request.body->data());
  }
  const bool isHome = target.origin() == home.origin();
  if (const std::string user = home.part(CURLUPART_USER, CURLU_URLDECODE);
      isHome && !user.empty()) {
    curl_easy_setopt(easy, CURLOPT_USERNAME, user.c_str());
    curl_easy_setopt(easy, CURLOPT_PASSWORD,
                     home.part(CURLUPART_PASSWORD, CURLU_URLDECODE).c_str());
  }
  setHeaders(request, isHome);
  setTrust(options);
}

void Transfer::setHeaders(const Request& request, bool isHome) {
  const std::span<const std::string> given = isHome ? request.headers : decltype(given){};
  for (const std::string& line : given) {
    // libcurl leaves out a header with no value, unless it is written as `Name;`.
    const std::size_t colon = line.find(':');
    const bool isEmpty = line.find_first_not_of(' ', colon + 1) == std::string::npos;
    addHeader(isEmpty ? line.substr(0, colon) + ';' : line);
  }
  const auto addUnlessGiven = [&](const std::string& name, const std::string& value) {
    const auto hasName = [&](const std::string& line) { return boost::istarts_with(line, name); };
    if (std::ranges::none_of(given, hasName)) addHeader(name + value);
  };
  addUnlessGiven("Accept:", " application/json, */*;q=0.5");
  if (request.body) {
    addUnlessGiven("Content-Type:", " application/json");
    addUnlessGiven("Idempotency-Key:", ' ' + request.idempotencyKey);
    addUnlessGiven("Expect:", "");  // or libcurl waits for "100 Continue" before a large body
  }
  curl_easy_setopt(handle(), CURLOPT_HTTPHEADER, headers_.get());
}

void Transfer::addHeader(const std::string& line) {
  curl_slist* const head = curl_slist_append(headers_.get(), line.c_str());
  if (head == nullptr) throw std::bad_alloc{};
  if (!headers_) headers_.reset(head);
}

void Transfer::setTrust(const HttpOptions& options) const {
  // libcurl does not read OpenSSL's variables by itself.
  // NOLINTBEGIN(concurrency-mt-unsafe): Osprey does not change the environment while a job runs
  const char* file = options.caFile ? options.caFile->c_str() : std::getenv("SSL_CERT_FILE");
  const char* folder = options.caFile ? nullptr : std::getenv("SSL_CERT_DIR");
  // NOLINTEND(concurrency-mt-unsafe)
  if (file != nullptr) curl_easy_setopt(handle(), CURLOPT_CAINFO, file);
  if (folder != nullptr || options.caFile) curl_easy_setopt(handle(), CURLOPT_CAPATH, folder);
}

int Transfer::status() const {
  long status = 0;
  curl_easy_getinfo(handle(), CURLINFO_RESPONSE_CODE, &status);
  return static_cast<int>(status);
}

bool Transfer::hasSentRequest() const {
  long bytes = 0;
  curl_easy_getinfo(handle(), CURLINFO_REQUEST_SIZE, &bytes);
  return bytes > 0;
}

Duration Transfer::retryAfter() const {
  constexpr curl_off_t aYear = 365L * 24 * 60 * 60;
  curl_off_t seconds = 0;
  curl_easy_getinfo(handle(), CURLINFO_RETRY_AFTER, &seconds);
  return std::chrono::seconds{std::clamp<curl_off_t>(seconds, 0, aYear)};
}
// NOLINTEND(*-vararg, google-runtime-int)

std::string Transfer::header(const char* name) const {
  curl_header* found = nullptr;
  return curl_easy_header(handle(), name, 0, CURLH_HEADER, -1, &found) == CURLHE_OK ? found->value
                                                                                    : "";
}

std::string Transfer::describeError(CURLcode code) const {
  return error_.front() == '\0' ? curl_easy_strerror(code) : error_.data();
}

std::size_t Transfer::receive(char* bytes, std::size_t /*one*/, std::size_t size,
                              void* self) noexcept try {
  Transfer& transfer = *static_cast<Transfer*>(self);
  transfer.isTruncated = transfer.body.size() + size > mostResponseBytes;
  if (transfer.isTruncated) return 0;
  transfer.body.append(bytes, size);
  return size;
} catch (const std::exception&) {
  return 0;  // fails the transfer, since an exception must not pass through C code
}

}  // namespace osprey::detail::http
