package dev.ranksum.collective;

import dev.ranksum.device.Device;
import dev.ranksum.job.Ranks;
import java.util.List;
import java.util.Map;

/** A back end around another, which says of itself what that one says. */
public abstract class ForwardingBackend implements Backend {
  protected final Backend inner;

  protected ForwardingBackend(Backend inner) {
    this.inner = inner;
  }

  @Override
  public String name() {
    return inner.name();
  }

  @Override
  public void load(Ranks ranks, Device device) {
    inner.load(ranks, device);
  }

  @Override
  public Contract contract() {
    return inner.contract();
  }

  @Override
  public List<String> algorithms(Ranks ranks) {
    return inner.algorithms(ranks);
  }

  @Override
  public boolean hasFlags() {
    return inner.hasFlags();
  }

  @Override
  public Map<String, String> facts() {
    return inner.facts();
  }

  @Override
  public Map<String, Long> allocatorBytes() {
    return inner.allocatorBytes();
  }
}
