package dev.ranksum.collective.ll;

import dev.ranksum.data.RanksumException;
import dev.ranksum.device.Buffer;
import dev.ranksum.job.RankNumbers;
import dev.ranksum.transport.PeerMemory;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The buffers allocated through one communicator, which all the ranks of a node have mapped. */
final class MappedBuffers implements AutoCloseable {
  private final LlContext context;
  private final List<Mapped> open = new ArrayList<>();
  private final List<Buffer> plain = new ArrayList<>();
  private final boolean maps;
  private long allocations;

  /** Without peer access, mapped buffers are host memory, too slow for any but {@code forced}. */
  MappedBuffers(LlContext context, @Nullable LlAlgorithm forced) {
    this.context = context;
    maps =
        forced == LlAlgorithm.ZERO_COPY || PeerMemory.isDirect(context.ranks(), context.device());
  }

  /** False if {@link #allocate} gives plain device memory. */
  boolean maps() {
    return maps;
  }

  /** Collective. */
  Buffer allocate(long bytes) {
    for (long theirs : RankNumbers.gather(context.ranks(), bytes).toArray()) {
      if (theirs != bytes) {
        throw RanksumException.badInput(
            "all ranks must allocate the same size, not " + bytes + " and " + theirs + " bytes");
      }
    }
    if (!maps) {
      plain.add(context.device().allocate(bytes));
      return plain.getLast();
    }
    Mapped mapped =
        new Mapped(allocations++, new PeerMemory(context.ranks(), context.device(), bytes));
    open.add(mapped);
    return mapped;
  }

  /** The buffer that holds this whole range. */
  @Nullable Mapped holding(long address, long bytes) {
    for (int i = 0; i < open.size(); i++) {
      Mapped mapped = open.get(i);
      if (address >= mapped.address() && address + bytes <= mapped.address() + mapped.bytes()) {
        return mapped;
      }
    }
    return null;
  }

  boolean hold(long input, long output, long bytes) {
    return holding(input, bytes) != null && holding(output, bytes) != null;
  }

  @Override
  public void close() {
    List.copyOf(open).forEach(Mapped::close);
    plain.forEach(Buffer::close);
  }

  /** One allocation. Its serial number is the same on every rank. */
  final class Mapped implements Buffer {
    final long serial;
    final PeerMemory memory;

    private Mapped(long serial, PeerMemory memory) {
      this.serial = serial;
      this.memory = memory;
    }

    @Override
    public long address() {
      return memory.address();
    }

    @Override
    public long bytes() {
      return memory.bytes();
    }

    @Override
    public void close() {
      if (open.remove(this)) {
        context.release(memory);
      }
    }
  }
}
