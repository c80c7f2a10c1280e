package dev.ranksum.oracle;

/**
 * A range of a buffer that the kernels fill or judge: from index {@code at}, {@code length}
 * elements of {@code source}'s pattern from its index {@code from}, and then the same elements of
 * the following ranks, until there are {@code sources} of them.
 */
record Span(Role role, long at, long from, long length, int source, int sources) {
  enum Role {
    OF_INPUT,
    OF_OUTPUT,
    /** The same indices of both, so that one pass over the pattern does for the two. */
    OF_BOTH,
    /** Output memory that the call must leave alone. */
    MUST_STAY
  }

  /** Whether {@code next} is this span's range of one more rank. */
  boolean isContinuedBy(Span next) {
    return role == next.role
        && from == next.from
        && length == next.length
        && at + sources * length == next.at
        && source + sources == next.source;
  }

  /** Of a span with one source, what lies between two indices of the buffer. */
  Span within(long first, long end) {
    long start = Math.max(at, first);
    return new Span(role, start, from + start - at, Math.min(at + length, end) - start, source, 1);
  }

  Span withOneMoreSource() {
    return new Span(role, at, from, length, source, sources + 1);
  }
}
