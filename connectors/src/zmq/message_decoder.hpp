// Makes a record of one message, in any format.
#pragma once

#include <osprey/connectors/zmq.hpp>

namespace osprey::detail {

/// `options` must outlive it. Throws `UsageError` if the record type does not have the format.
std::unique_ptr<Decoder> messageDecoder(const ReadOptions& options, const Schema* schema,
                                        DecodeBinary binary);

}  // namespace osprey::detail
