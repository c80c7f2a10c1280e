package dev.ranksum.scenario.bench;

/** One nccl-tests table: a back end, a kind of buffer and a way of launching. */
record Series(String backend, Registration registration, int graphLaunches) {
  boolean graph() {
    return graphLaunches > 0;
  }

  String label() {
    String buffers =
        registration == Registration.PLAIN ? "" : ", " + registration.trait() + " buffers";
    return backend + buffers + (graph() ? ", graph replay" : "");
  }
}
