package dev.ranksum.device;

/** Something was done to a capturing stream that a graph cannot hold. */
public final class CaptureViolation extends IllegalStateException {
  private static final long serialVersionUID = 1;

  public CaptureViolation() {
    super("a stream cannot wait or use events while it is capturing");
  }
}
