package dev.ranksum.oracle;

/**
 * Something that a strict contract would have failed, and this one allows.
 *
 * @param text as one line for a person
 */
public record Warning(Fault fault, String text) {}
