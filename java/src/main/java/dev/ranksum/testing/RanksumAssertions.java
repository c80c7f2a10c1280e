package dev.ranksum.testing;

import dev.ranksum.api.AllReducer;
import dev.ranksum.api.DeviceArray;

/**
 * Where the assertions start. Each is collective, and fails on every rank if it fails on any, so
 * that the ranks stay in step for the next test.
 */
public final class RanksumAssertions {
  private RanksumAssertions() {}

  public static DeviceArrayAssert assertThat(DeviceArray array) {
    return new DeviceArrayAssert(array);
  }

  public static AllReducerAssert assertThat(AllReducer reducer) {
    return new AllReducerAssert(reducer);
  }
}
