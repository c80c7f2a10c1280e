package dev.ranksum.device;

/** Device memory that peers on the same node can map. Close it only after they have unmapped it. */
public interface SharedBuffer extends Buffer {
  /** What a peer passes to {@link Device#map}. */
  byte[] handle();
}
