package dev.ranksum.oracle.norm;

import dev.ranksum.oracle.Fault;
import java.util.List;

/** An explanation of a bad fused call, worded alike on every rank that it fits. */
public record NormCause(Fault fault, List<Integer> culprits, String text) {
  NormCause(Fault fault, String text) {
    this(fault, List.of(), text);
  }
}
