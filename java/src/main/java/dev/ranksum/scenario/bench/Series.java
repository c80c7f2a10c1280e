package dev.ranksum.scenario.bench;

/** One nccl-tests table: a back end, a kind of buffer and a way of launching. */
record Series(String backend, boolean registered, int graphLaunches) {
  boolean graph() {
    return graphLaunches > 0;
  }

  String label() {
    return backend + (registered ? ", registered buffers" : "") + (graph() ? ", graph replay" : "");
  }
}
