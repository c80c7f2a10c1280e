package dev.ranksum.plan;

import java.util.List;

/**
 * A collective as steps on chunks. An in-place plan names only its {@link
 * PlanCollective#inPlaceArea}.
 *
 * @param chunks how many equal chunks the whole message, with every rank's part, is cut into
 * @param warnings what MSCCL++'s own executor would not run as written
 */
public record Plan(Settings settings, int chunks, List<Rank> ranks, List<String> warnings) {
  public static final int MAX_RANKS = 1024;
  public static final int MAX_BLOCKS = 1024;
  public static final int MAX_CHUNKS = 1 << 20;

  /** What takes two halves of scratch in turn, from launch to launch. */
  public enum Alternation {
    NOTHING,
    /** As in the old format, whose plain scratch always lies in the first half. */
    PACKETS,
    EVERYTHING;

    public boolean covers(Operand scratch) {
      return this == EVERYTHING || (this == PACKETS && scratch.packets());
    }
  }

  /**
   * What holds for the whole plan.
   *
   * @param lowLatency whether scratch has room for packets' flags
   * @param reusesResources whether MSCCL++ sets the plan up once, for all calls
   * @param alignment the bytes in a unit, which slices do not divide
   */
  public record Settings(
      PlanCollective collective,
      String name,
      boolean lowLatency,
      boolean inPlace,
      Alternation alternation,
      boolean reusesResources,
      int alignment,
      long minBytes,
      long maxBytes) {}

  /**
   * One rank's kernel.
   *
   * @param semaphores the value that each starts with
   */
  public record Rank(int scratchChunks, List<Integer> semaphores, List<List<Step>> blocks) {}

  /** The buffer that holds the result. */
  public Area result() {
    return settings.inPlace() ? settings.collective().inPlaceArea() : Area.OUTPUT;
  }

  /** The buffer that holds the input. */
  public Area source() {
    return settings.inPlace() ? settings.collective().inPlaceArea() : Area.INPUT;
  }

  /** The length of the input or the output. */
  public int chunksIn(Area area) {
    return settings.collective().isPart(area) ? chunks / ranks.size() : chunks;
  }

  /** Which chunk of the whole message a chunk of an input or an output stands for. */
  public int placeOf(Operand chunk) {
    return chunk.index()
        + (settings.collective().isPart(chunk.area()) ? chunk.rank() * chunksIn(chunk.area()) : 0);
  }

  /** The rank whose part has this chunk of the whole message, in a collective that has parts. */
  public int ownerOf(int place) {
    return place / (chunks / ranks.size());
  }

  /** Whether the caller has filled this chunk. */
  public boolean isInput(Operand chunk) {
    return chunk.area() == source() && (!settings.collective().isPart(Area.INPUT) || isOwn(chunk));
  }

  /** Whether the caller reads a result from this chunk. */
  public boolean isResult(Operand chunk) {
    return chunk.area() == result() && (!settings.collective().isPart(Area.OUTPUT) || isOwn(chunk));
  }

  private boolean isOwn(Operand chunk) {
    return ownerOf(placeOf(chunk)) == chunk.rank();
  }

  /** Every step of every rank, with each pipeline's body in its place. */
  public List<Step> steps() {
    return ranks.stream()
        .flatMap(rank -> rank.blocks().stream())
        .flatMap(block -> Step.inline(block).stream())
        .toList();
  }

  /** The signals that a channel holds before the first launch. */
  public int initialValue(Channel channel) {
    return channel.kind() == Channel.Kind.SEMAPHORE
        ? ranks.get(channel.to()).semaphores().get(channel.number())
        : 0;
  }
}
