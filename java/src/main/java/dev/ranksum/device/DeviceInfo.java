package dev.ranksum.device;

/**
 * What a device is.
 *
 * @param ordinal its index among the devices that this process sees
 * @param uuid the same for all ranks that share it; on {@code host}, "host"
 * @param multiprocessors how many blocks of 1024 threads can run at once
 * @param computeCapability 90 for sm_90; 0 on {@code host}
 */
public record DeviceInfo(
    DeviceKind kind,
    int ordinal,
    String name,
    String uuid,
    int multiprocessors,
    int computeCapability,
    boolean underMps) {

  public boolean onHost() {
    return kind == DeviceKind.HOST;
  }
}
