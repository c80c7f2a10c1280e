package dev.ranksum.report.compare;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Decides which back end of the new side stands for each of the base. */
final class BackendPairing {
  private BackendPairing() {}

  /** The kind of a back end: {@code nccl} for {@code nccl:PATH}. */
  static String family(String backend) {
    return backend.split(":", 2)[0];
  }

  /** By name; else the only one left of its family on each side; else the only one on each side. */
  static Map<String, String> of(List<String> base, List<String> next) {
    Map<String, String> pairs = new LinkedHashMap<>();
    for (String backend : base) {
      List<String> heirs = unmatched(next, base, family(backend));
      if (next.contains(backend)) {
        pairs.put(backend, backend);
      } else if (heirs.size() == 1 && unmatched(base, next, family(backend)).size() == 1) {
        pairs.put(backend, heirs.getFirst());
      } else if (base.size() == 1 && next.size() == 1) {
        pairs.put(backend, next.getFirst());
      }
    }
    return pairs;
  }

  private static List<String> unmatched(List<String> side, List<String> other, String family) {
    return side.stream()
        .filter(each -> family(each).equals(family) && !other.contains(each))
        .toList();
  }
}
