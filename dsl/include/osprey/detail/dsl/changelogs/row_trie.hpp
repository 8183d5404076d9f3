// The rows of each key, in nodes of keyed state that are small however many rows the key has.
#pragma once

#include <osprey/detail/dsl/state/keyed_state.hpp>

namespace osprey::detail {

/// The root's path is 1, and a child's is its parent's with one more octal digit.
template <class K>
struct TrieKey {
  K key;
  std::uint64_t path = 1;
};

/// A node is in the key group of its key, and so stays with it through a rescale.
template <class K>
class StableHash<TrieKey<K>> {
 public:
  std::uint64_t operator()(const TrieKey<K>& node) const { return hash_(node.key); }

 private:
  StableHash<K> hash_;
};

template <class Summary>
struct TrieChild {
  std::uint64_t size = 0;
  /// It is unset from a change below the child until it is next needed.
  std::optional<Summary> summary{};
};

/// A leaf has rows with their ids, and any other node has eight children.
template <class Row, class Summary>
struct TrieNode {
  std::vector<std::pair<std::uint64_t, Row>> rows{};
  std::vector<TrieChild<Summary>> children{};
};

/// A hash trie for each key. A row's id must be a hash, whose octal digits lead to its leaf. A
/// change reads and saves only the nodes on that path, so the others may stay on disk.
template <class K, class Row, class Summary = std::monostate>
class RowTrie {
 public:
  /// The store must outlive it.
  explicit RowTrie(StateStore& store) : store_{&store}, nodes_{store, {}} {}

  static void declare(StateSpec& spec) { table.declare(spec); }

  void insert(const K& key, std::uint64_t id, Row row) {
    for (TrieKey<K> at{key};; at.path = childPath(at.path, id)) {
      Node& node = nodes_.at(at).value;
      if (node.children.empty()) {
        node.rows.emplace_back(id, std::move(row));
        if (node.rows.size() > mostRowsInLeaf && depthOf(at.path) < mostDepth) split(at, node);
        return;
      }
      Child& child = node.children[digitOf(at.path, id)];
      child = {child.size + 1};
    }
  }

  /// Erases one row that has this id and equals `row`. Returns false if there is none.
  bool erase(const K& key, std::uint64_t id, const Row& row) {
    TrieKey<K> at{key};
    return eraseBelow(at, id, row);
  }

  /// Calls `visit(row)` for each of the key's rows. It must not use this trie. The store is trimmed
  /// between leaves.
  template <class Visit>
  void forEach(const K& key, Visit visit) {
    TrieKey<K> at{key};
    for (std::vector<std::uint64_t> paths{at.path}; !paths.empty(); store_->trim()) {
      at.path = paths.back();
      paths.pop_back();
      const auto* const entry = nodes_.peek(at);
      if (entry == nullptr) continue;
      for (const auto& [id, row] : entry->value.rows) visit(row);
      for (std::size_t digit = 0; digit < entry->value.children.size(); ++digit) {
        if (entry->value.children[digit].size > 0) paths.push_back((at.path * fanOut) + digit);
      }
    }
  }

  /// Folds the key's rows with `folder`, which has `create()`, `add(summary, row)` and
  /// `merge(summary, const other&)`. It visits only the nodes that have changed since the last
  /// call.
  template <class Folder>
  Summary summarise(const K& key, Folder& folder) {
    TrieKey<K> at{key};
    return summariseBelow(at, folder);
  }

 private:
  using Node = TrieNode<Row, Summary>;
  using Child = TrieChild<Summary>;

  static constexpr std::size_t digitBits = 3;
  static constexpr std::size_t fanOut = std::size_t{1} << digitBits;
  static constexpr std::size_t mostDepth = 63 / digitBits;
  static constexpr std::size_t mostRowsInLeaf = 24;
  static constexpr KeyedTable<TrieKey<K>, Node> table{"trie"};

  struct Layout {
    static constexpr RowFormat format{table.format().table, table.format().isEncodable,
                                      table.format().hidesHeap, false};

    static void save(const Node& node, RowWriter& row) { table.put(row, node); }
    static Node load(const StateRow& row) {
      return table.only(row, [](Node&& node) { return std::move(node); });
    }
  };

  static std::size_t depthOf(std::uint64_t path) {
    return static_cast<std::size_t>(std::bit_width(path) - 1) / digitBits;
  }
  static std::size_t digitOf(std::uint64_t path, std::uint64_t id) {
    return (id >> (digitBits * depthOf(path))) % fanOut;
  }
  static std::uint64_t childPath(std::uint64_t path, std::uint64_t id) {
    return (path * fanOut) + digitOf(path, id);
  }

  // A lookup may move all nodes, so the functions below look a node up again after each.

  void split(TrieKey<K>& at, Node& leaf) {
    const std::uint64_t path = at.path;
    auto rows = std::exchange(leaf.rows, {});
    leaf.children.resize(fanOut);
    for (const auto& [id, row] : rows) ++leaf.children[digitOf(path, id)].size;
    for (auto& row : rows) {
      at.path = childPath(path, row.first);
      nodes_.at(at).value.rows.push_back(std::move(row));
    }
  }

  bool eraseBelow(TrieKey<K>& at, std::uint64_t id, const Row& row) {
    auto* entry = nodes_.find(at);
    if (entry == nullptr) return false;
    if (auto& rows = entry->value.rows; entry->value.children.empty()) {
      const auto found = std::ranges::find_if(rows, [&](const auto& each) {
        return each.first == id && SameKey<Row>{}(each.second, row);
      });
      if (found == rows.end()) return false;
      rows.erase(found);
    } else {
      const std::uint64_t path = std::exchange(at.path, childPath(at.path, id));
      if (!eraseBelow(at, id, row)) return false;
      at.path = path;
      entry = nodes_.find(at);
      Child& child = entry->value.children[digitOf(path, id)];
      child = {child.size - 1};
    }
    if (entry->value.rows.empty() && std::ranges::none_of(entry->value.children, &Child::size))
      nodes_.erase(entry);
    return true;
  }

  template <class Folder>
  Summary summariseBelow(TrieKey<K>& at, Folder& folder) {
    Summary summary = folder.create();
    const auto* entry = nodes_.peek(at);
    if (entry == nullptr) return summary;
    for (const auto& [id, row] : entry->value.rows) folder.add(summary, row);
    for (std::size_t digit = 0; digit < entry->value.children.size(); ++digit) {
      if (const Child& child = entry->value.children[digit]; child.size > 0 && !child.summary) {
        const std::uint64_t path = std::exchange(at.path, (at.path * fanOut) + digit);
        Summary below = summariseBelow(at, folder);
        at.path = path;
        auto* const changed = nodes_.find(at);
        changed->value.children[digit].summary.emplace(std::move(below));
        entry = changed;
      }
      if (const auto& known = entry->value.children[digit].summary) folder.merge(summary, *known);
    }
    return summary;
  }

  StateStore* store_;
  KeyedState<TrieKey<K>, Node, Layout> nodes_;
};

}  // namespace osprey::detail
