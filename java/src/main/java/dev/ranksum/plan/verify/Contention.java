package dev.ranksum.plan.verify;

import dev.ranksum.plan.Channel;
import dev.ranksum.plan.Site;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** The channels on which the k-th wait need not meet the k-th signal, as far as has been found. */
final class Contention {
  /** Channels whose signals come in no fixed order. */
  final Set<Channel> signals = new HashSet<>();

  /** Channels whose waits come in no fixed order, each with two such waits. */
  final Map<Channel, List<Site>> waits = new LinkedHashMap<>();

  int size() {
    return signals.size() + waits.size();
  }
}
