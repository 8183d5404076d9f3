#include "exchange.hpp"

#include <fmt/format.h>

#include <boost/algorithm/string/classification.hpp>
#include <boost/algorithm/string/replace.hpp>
#include <boost/algorithm/string/split.hpp>
#include <boost/algorithm/string/trim.hpp>
#include <osprey/detail/config/secrets.hpp>
#include <osprey/detail/config/text.hpp>
#include <osprey/detail/values/text.hpp>

namespace osprey::detail::http {
namespace {

constexpr int mostRedirects = 5;
constexpr Duration longestBackOff = std::chrono::seconds{10};

/// Whether waiting cannot mend the error.
bool isPermanent(CURLcode code) {
  switch (code) {
    case CURLE_PEER_FAILED_VERIFICATION:
    case CURLE_SSL_CACERT_BADFILE:
    case CURLE_SSL_CERTPROBLEM:
    case CURLE_UNSUPPORTED_PROTOCOL:
    case CURLE_URL_MALFORMAT:
    case CURLE_WEIRD_SERVER_REPLY:
    case CURLE_BAD_CONTENT_ENCODING:
    case CURLE_OUT_OF_MEMORY:
      return true;
    default:
      return false;
  }
}

Outcome failWith(std::string failure, int status = 0) {
  return {.response = {.status = status, .failure = std::move(failure)}};
}

}  // namespace

Exchange::Exchange(Request request, Client::Callback callback, const HttpOptions& options)
    : done{std::move(callback)},
      options_{&options},
      request_{std::move(request)},
      home_{request_.url},
      target_{home_} {}

CURL* Exchange::begin() {
  transfer_ = std::make_unique<Transfer>(request_, target_, home_, *options_);
  return transfer_->handle();
}

Outcome Exchange::end(CURLcode code, std::minstd_rand& random) {
  const std::unique_ptr<Transfer> transfer = std::move(transfer_);
  // A POST needs only the status, so it does not matter what becomes of the response's body.
  const bool hasEnough = transfer->isTruncated || (request_.body && transfer->status() >= 200);
  return code == CURLE_OK || hasEnough ? afterResponse(*transfer, random)
                                       : afterError(*transfer, code, random);
}

Outcome Exchange::afterError(const Transfer& transfer, CURLcode code, std::minstd_rand& random) {
  const std::string cause = transfer.describeError(code);
  if (code == CURLE_PEER_FAILED_VERIFICATION) {
    return failWith(fmt::format(
        "the certificate of {} is not trusted: {}. If it is from your own authority, give caFile",
        target_.origin(), cause));
  }
  const std::string failure = fmt::format("no answer from {}: {}", target_.origin(), cause);
  // A handshake also fails if the server closes the connection, as it does when it restarts.
  const bool speaksNoTls =
      code == CURLE_SSL_CONNECT_ERROR && cause.find("wrong version number") != std::string::npos;
  if (speaksNoTls) return failWith(failure + ". See whether the URL should start with http://");
  if (isPermanent(code)) return failWith(failure);
  if (!request_.mayRepeat && transfer.hasSentRequest())
    return {.response = {.failure = failure, .isInDoubt = true}};
  return retry({.failure = failure}, {}, random);
}

Outcome Exchange::afterResponse(Transfer& transfer, std::minstd_rand& random) {
  const int status = transfer.status();
  if (status / 100 == 2 && transfer.isTruncated && !request_.body) {
    return failWith(fmt::format("the answer of {} is longer than the limit of {} MB",
                                target_.origin(), Transfer::mostResponseBytes >> 20U));
  }
  if (status / 100 == 2) return {.response = {.status = status, .body = std::move(transfer.body)}};
  if (const std::string location = transfer.header("Location");
      status / 100 == 3 && !location.empty())
    return redirect(status, location);

  const std::string failure =
      fmt::format("{} has answered {}{}", target_.origin(), status, excerptOf(transfer.body));
  const bool isUnprocessed = status == 408 || status == 429 || status == 503;
  if (!isUnprocessed && status / 100 != 5) return failWith(failure, status);
  if (!isUnprocessed && !request_.mayRepeat)
    return {.response = {.status = status, .failure = failure, .isInDoubt = true}};
  return retry({.status = status, .failure = failure}, transfer.retryAfter(), random);
}

Outcome Exchange::redirect(int status, const std::string& location) {
  const auto refuse = [&](std::string_view reason) {
    return failWith(
        fmt::format("{} has redirected with {}, but {}", target_.origin(), status, reason), status);
  };
  try {
    Url next = target_.resolve(location);
    if (request_.body && status != 307 && status != 308) {
      return refuse(fmt::format("only 307 and 308 keep a POST. Give the URL at {} that it names",
                                next.origin()));
    }
    if (target_.isSecure() && !next.isSecure()) return refuse("to a URL without TLS");
    if (++redirects_ > mostRedirects)
      return refuse(fmt::format("at most {} redirects are followed", mostRedirects));
    target_ = std::move(next);
  } catch (const Error& error) {
    return refuse(error.what());
  }
  return {.againAt = Steady::now()};
}

Outcome Exchange::retry(Response failed, Duration retryAfter, std::minstd_rand& random) {
  const Steady::time_point now = Steady::now();
  if (!firstFailure_) firstFailure_ = now;
  const Duration left = options_->retryFor - (now - *firstFailure_);
  if (options_->callerRetries || left <= Duration::zero() || retryAfter > left) {
    if (retryAfter > Duration::zero())
      failed.failure += ", and asks to wait for " + formatDuration(retryAfter);
    if (!options_->callerRetries)
      failed.failure += fmt::format(" (retryFor is {})", formatDuration(options_->retryFor));
    failed.isTemporary = true;
    return {.response = std::move(failed)};
  }
  // The jitter keeps requests that have failed together from coming back together.
  const Duration wait{
      std::uniform_int_distribution{backOff_.count() / 2, backOff_.count()}(random)};
  backOff_ = std::min(2 * backOff_, longestBackOff);
  target_ = home_;
  redirects_ = 0;
  return {.againAt = now + std::clamp(wait, retryAfter, left),
          .isAskedFor = retryAfter > Duration::zero(),
          .response = std::move(failed)};
}

std::string Exchange::excerptOf(std::string body) const {
  constexpr std::size_t shortestSecret = 6;
  constexpr std::size_t mostBytes = 300;
  std::vector<std::string> secrets{home_.part(CURLUPART_PASSWORD, CURLU_URLDECODE)};
  // A server may echo any part of a value such as `Bearer abc` or `sid=abc; lang=en`.
  const auto addWordsOf = [&](const std::string& text) {
    std::vector<std::string> words;
    boost::split(words, text, boost::is_any_of(" ;,=&\""));
    secrets.insert(secrets.end(), words.begin(), words.end());
  };
  for (const std::string& line : request_.headers) addWordsOf(line.substr(line.find(':') + 1));
  addWordsOf(home_.part(CURLUPART_QUERY));
  addWordsOf(home_.part(CURLUPART_QUERY, CURLU_URLDECODE));
  body.resize(std::min(body.size(), 64 * mostBytes));
  for (const std::string& secret : secrets) {
    if (secret.size() >= shortestSecret) boost::replace_all(body, secret, "***");
  }
  body = boost::trim_copy(validUtf8(withoutTokens(std::move(body)).substr(0, mostBytes)));
  std::ranges::replace_if(body, [](unsigned char byte) { return byte < ' '; }, ' ');
  return body.empty() ? "" : ": " + body;
}

}  // namespace osprey::detail::http
