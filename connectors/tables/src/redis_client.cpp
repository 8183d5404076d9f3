#include "redis_client.hpp"

#include <fmt/format.h>
#include <sys/socket.h>

#include <osprey/runtime/descriptor.hpp>

namespace osprey::detail {
namespace {

timeval asTimeval(Duration span) {
  using namespace std::chrono_literals;
  return {.tv_sec = span / 1s, .tv_usec = (span % 1s) / 1us};
}

}  // namespace

RedisCommands& RedisCommands::add(std::span<const std::string_view> words) {
  std::vector<const char*> starts;
  std::vector<std::size_t> lengths;
  for (const std::string_view word : words) {
    starts.push_back(word.data());
    lengths.push_back(word.size());
  }
  char* command = nullptr;
  const auto length = redisFormatCommandArgv(&command, static_cast<int>(words.size()),
                                             starts.data(), lengths.data());
  const std::unique_ptr<char, decltype(&redisFreeCommand)> owned{command, redisFreeCommand};
  if (length < 0) throw Error{"a key or value is too large for Redis"};
  bytes_.append(command, length);
  ++count_;
  return *this;
}

RedisClient::RedisClient(const TablePlace& place, RedisAddress address, std::string refusal)
    : address_{std::move(address)},
      patience_{place.shown, place.timeout, std::string{tableTimeoutKey}},
      refusal_{std::move(refusal)} {}

RedisClient::Reply RedisClient::call(const RedisCommands& commands) {
  Reply reply;
  patience_.persist([&](Duration wait) {
    try {
      if (!context_) connect(wait);
      reply = exchange(commands);
    } catch (...) {
      context_.reset();  // it may have replies unread, or a transaction open
      throw;
    }
  });
  return reply;
}

void RedisClient::connect(Duration wait) {
  context_.reset(redisConnectWithTimeout(address_.host.c_str(), address_.port, asTimeval(wait)));
  if (!context_) throw std::bad_alloc{};
  if (context_->err != 0 ||
      redisSetTimeout(context_.get(), asTimeval(patience_.timeout)) != REDIS_OK) {
    throw Outage{context_->errstr};
  }
  ++connections_;
  RedisCommands greeting;
  if (!address_.user.empty()) {
    greeting.add({"AUTH", address_.user, address_.password});
  } else if (!address_.password.empty()) {
    greeting.add({"AUTH", address_.password});
  }
  if (address_.database != 0) greeting.add({"SELECT", std::to_string(address_.database)});
  exchange(greeting);
}

RedisClient::Reply RedisClient::exchange(const RedisCommands& commands) {
  const auto lost = [](const std::string& cause) {
    return Outage{errno == EAGAIN ? "it does not answer" : cause};
  };
  // hiredis would send with write(), whose SIGPIPE ends the program if the server has gone.
  for (std::string_view rest = commands.bytes(); !rest.empty();) {
    const ssize_t sent = send(context_->fd, rest.data(), rest.size(), MSG_NOSIGNAL);
    if (sent < 0 && errno != EINTR) throw lost(lastError().message());
    rest.remove_prefix(std::max<ssize_t>(sent, 0));
  }
  Reply last;
  for (std::size_t left = commands.count(); left > 0; --left) {
    void* reply = nullptr;
    errno = 0;
    if (redisGetReply(context_.get(), &reply) != REDIS_OK) throw lost(context_->errstr);
    last.reset(static_cast<redisReply*>(reply));
    check(*last);
  }
  return last;
}

void RedisClient::check(const redisReply& reply) const {
  // A command that fails within a transaction is an error among its replies.
  for (const redisReply* each : std::span{reply.element, reply.elements}) check(*each);
  if (reply.type != REDIS_REPLY_ERROR) return;
  const std::string text = textOfReply(reply);
  for (const char* passing : {"LOADING ", "BUSY ", "MASTERDOWN ", "READONLY "}) {
    if (text.starts_with(passing)) throw Outage{text};
  }
  throw Error{fmt::format("{}: {}", refusal_, text)};
}

}  // namespace osprey::detail
