package dev.ranksum.call;

/**
 * A range of a receiver's output: from index {@code at} it holds the {@code length} elements at
 * index {@code from} of the source's input or, if the collective reduces, the reduction of all
 * ranks' inputs there. Then the source is the receiver.
 */
public record Part(int source, long from, int receiver, long at, long length) {}
