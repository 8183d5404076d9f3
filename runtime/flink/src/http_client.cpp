#include "http_client.hpp"

#include <boost/algorithm/string/trim.hpp>
#include <cstdlib>
#include <osprey/config/error.hpp>
#include <osprey/detail/core/no_write_signals.hpp>

namespace osprey::detail::flink {
namespace {

/// libcurl's callback for a piece of the body, or for one header line.
std::size_t appendReceived(char* bytes, std::size_t /*one*/, std::size_t size, void* text) try {
  static_cast<std::string*>(text)->append(bytes, size);
  return size;
} catch (const std::exception&) {
  return 0;  // fails the request, since an exception must not pass through C code
}

/// Finds the reason phrase in the last status line, as in "HTTP/1.1 404 Not Found".
std::string reasonPhraseIn(const std::string& headers) {
  const std::size_t start = headers.rfind("\nHTTP/") + 1;
  const std::string line = headers.substr(start, headers.find('\n', start) - start);
  return boost::trim_copy(line.substr(std::min(line.size(), sizeof "HTTP/1.1 404")));
}

HttpResponse::Failure failureOf(CURLcode code) {
  using enum HttpResponse::Failure;
  switch (code) {
    case CURLE_OK:
      return None;
    case CURLE_COULDNT_RESOLVE_HOST:
    case CURLE_COULDNT_CONNECT:
      return CannotConnect;
    case CURLE_OPERATION_TIMEDOUT:  // libcurl is given a time-out only for connecting
      return ConnectTimeout;
    case CURLE_PEER_FAILED_VERIFICATION:
    case CURLE_SSL_CACERT_BADFILE:
      return UntrustedCertificate;
    case CURLE_SSL_CONNECT_ERROR:
      return NoTls;
    default:
      return Broken;
  }
}

}  // namespace

// NOLINTBEGIN(*-vararg, google-runtime-int): this is libcurl's interface
HttpClient::HttpClient(Duration timeout) : timeout_{timeout} {
  static const CURLcode initialised = curl_global_init(CURL_GLOBAL_DEFAULT);
  if (initialised == CURLE_OK) {
    multi_.reset(curl_multi_init());
    easy_.reset(curl_easy_init());
  }
  if (!multi_ || !easy_) throw Error{"cannot initialise libcurl"};
}

HttpClient::~HttpClient() {
  const NoWriteSignals guard;  // closing a TLS connection writes to it
  easy_.reset();
  multi_.reset();
  guard.discard();
}

HttpResponse HttpClient::send(const Url& url, const HttpRequest& request,
                              std::optional<Duration> timeout) {
  CURL* easy = easy_.get();
  setConnectionOptions(url);
  curl_easy_setopt(easy, CURLOPT_CUSTOMREQUEST, request.method);
  // If a reused connection closes with no response, libcurl sends the request again.
  curl_easy_setopt(easy, CURLOPT_FRESH_CONNECT, request.idempotent ? 0L : 1L);

  // An empty "Expect:" stops libcurl from waiting for "100 Continue" before a large body.
  const std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)> headers{
      curl_slist_append(nullptr, "Expect:"), curl_slist_free_all};
  std::unique_ptr<curl_mime, decltype(&curl_mime_free)> form{nullptr, curl_mime_free};
  if (!request.jarName.empty()) {
    form.reset(curl_mime_init(easy));
    curl_mimepart* file = curl_mime_addpart(form.get());
    curl_mime_name(file, "jarfile");
    curl_mime_filename(file, request.jarName.c_str());
    curl_mime_type(file, "application/x-java-archive");
    if (curl_mime_data(file, request.body.data(), request.body.size()) != CURLE_OK)
      throw std::bad_alloc{};
    curl_easy_setopt(easy, CURLOPT_MIMEPOST, form.get());
  } else if (!request.body.empty()) {
    curl_slist_append(headers.get(), "Content-Type: application/json");
    curl_easy_setopt(easy, CURLOPT_POSTFIELDSIZE_LARGE,
                     static_cast<curl_off_t>(request.body.size()));
    curl_easy_setopt(easy, CURLOPT_POSTFIELDS, std::to_address(request.body.begin()));
  }
  curl_easy_setopt(easy, CURLOPT_HTTPHEADER, headers.get());

  HttpResponse response;
  std::string responseHeaders;
  curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, appendReceived);
  curl_easy_setopt(easy, CURLOPT_WRITEDATA, &response.body);
  curl_easy_setopt(easy, CURLOPT_HEADERFUNCTION, appendReceived);
  curl_easy_setopt(easy, CURLOPT_HEADERDATA, &responseHeaders);

  response.failure = transfer(timeout.value_or(timeout_));
  curl_easy_getinfo(easy, CURLINFO_RESPONSE_CODE, &response.status);
  curl_header* location = nullptr;
  if (curl_easy_header(easy, "Location", 0, CURLH_HEADER, -1, &location) == CURLHE_OK)
    response.location = location->value;
  curl_easy_reset(easy);  // forgets the options and the password, and keeps the connection
  response.reason = reasonPhraseIn(responseHeaders);
  return response;
}

void HttpClient::setConnectionOptions(const Url& url) {
  using namespace std::chrono;
  CURL* easy = easy_.get();
  curl_easy_setopt(easy, CURLOPT_URL, url.text().c_str());
  curl_easy_setopt(easy, CURLOPT_PROTOCOLS_STR, "http,https");
  curl_easy_setopt(easy, CURLOPT_HTTP_VERSION, static_cast<long>(CURL_HTTP_VERSION_1_1));
  curl_easy_setopt(easy, CURLOPT_PROXY, "");  // ignores http_proxy and similar variables
  curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
  const auto connectTimeout = ceil<milliseconds>(std::min<Duration>(timeout_, seconds{10}));
  curl_easy_setopt(easy, CURLOPT_CONNECTTIMEOUT_MS, static_cast<long>(connectTimeout.count()));
  if (!url.user.empty()) {
    curl_easy_setopt(easy, CURLOPT_USERNAME, url.user.c_str());
    curl_easy_setopt(easy, CURLOPT_PASSWORD, url.password.c_str());
  }
  // libcurl does not read OpenSSL's variables by itself.
  // NOLINTBEGIN(concurrency-mt-unsafe): Osprey does not change the environment while a job runs
  if (const char* file = std::getenv("SSL_CERT_FILE")) curl_easy_setopt(easy, CURLOPT_CAINFO, file);
  if (const char* path = std::getenv("SSL_CERT_DIR")) curl_easy_setopt(easy, CURLOPT_CAPATH, path);
  // NOLINTEND(concurrency-mt-unsafe)
}

HttpResponse::Failure HttpClient::transfer(Duration timeout) {
  using Steady = std::chrono::steady_clock;
  constexpr int pollMilliseconds = 100;
  const NoWriteSignals guard;
  CURLM* multi = multi_.get();
  curl_multi_add_handle(multi, easy_.get());
  Steady::time_point lastActive = Steady::now();
  int running = 0;
  while (!interrupted_ && curl_multi_perform(multi, &running) == CURLM_OK && running > 0) {
    int readySockets = 0;
    if (curl_multi_poll(multi, nullptr, 0, pollMilliseconds, &readySockets) != CURLM_OK) break;
    // Until the request has been sent, libcurl's time-out for connecting applies.
    long bytesSent = 0;
    curl_easy_getinfo(easy_.get(), CURLINFO_REQUEST_SIZE, &bytesSent);
    if (readySockets > 0 || bytesSent == 0) lastActive = Steady::now();
    if (Steady::now() - lastActive > timeout) break;
  }
  int queued = 0;
  const CURLMsg* done = curl_multi_info_read(multi, &queued);
  const HttpResponse::Failure failure =
      done == nullptr ? HttpResponse::Failure::Broken
                      : failureOf(done->data.result);  // NOLINT(*-union-access)
  curl_multi_remove_handle(multi, easy_.get());
  guard.discard();
  return failure;
}
// NOLINTEND(*-vararg, google-runtime-int)

void HttpClient::interrupt() {
  interrupted_ = true;
  curl_multi_wakeup(multi_.get());
}

}  // namespace osprey::detail::flink
