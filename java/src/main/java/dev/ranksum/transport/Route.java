package dev.ranksum.transport;

/** The collectives that kernels and the proxy know: the {@code Route} of cuda/ll/route.cuh. */
public enum Route {
  ALL_REDUCE(0),
  ALL_GATHER(1),
  REDUCE_SCATTER(2),
  ALL_TO_ALL(3),
  BROADCAST(4),
  REDUCE(5);

  private static final Route[] BY_CODE = values();

  private final int code;

  Route(int code) {
    this.code = code;
  }

  static Route of(long code) {
    return BY_CODE[(int) code];
  }

  public int code() {
    return code;
  }

  public boolean hasRoot() {
    return this == BROADCAST || this == REDUCE;
  }

  public boolean reduces() {
    return this == ALL_REDUCE || this == REDUCE_SCATTER || this == REDUCE;
  }

  /** Whether the input has a part for each rank. */
  public boolean splitsInput() {
    return this == REDUCE_SCATTER || this == ALL_TO_ALL;
  }

  /** Whether the output has a part from each rank. */
  public boolean splitsOutput() {
    return this == ALL_GATHER || this == ALL_TO_ALL;
  }
}
